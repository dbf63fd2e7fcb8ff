"""Voice notes as text."""
