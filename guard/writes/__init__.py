"""The writes to each outside system, as values."""
