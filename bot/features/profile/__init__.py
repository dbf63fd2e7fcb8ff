"""USER.md, which changes only on a tap."""
