"""Outside systems that the guard writes to."""
