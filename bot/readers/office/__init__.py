"""Text documents and slides."""
