"""A mail message as its reader would see it."""
