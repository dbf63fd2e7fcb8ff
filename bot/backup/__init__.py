"""Backups, restore, upgrade and rollback.

`making` writes an `archive`, `restoring` puts one back, `cleaning` keeps forgotten text out of the
automatic ones, and `upgrading` switches code and data together.
"""
