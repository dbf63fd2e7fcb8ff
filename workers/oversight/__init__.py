"""The base agents at work."""
