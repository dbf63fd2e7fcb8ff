"""Forgotten means gone, with everything derived from it."""
