"""Times as people type them. Start at `phrases`."""
