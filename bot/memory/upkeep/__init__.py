"""The background jobs that keep memory small and true."""
