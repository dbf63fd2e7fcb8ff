"""Backups, and the ways back: restore and rollback."""
