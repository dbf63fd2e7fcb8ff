"""Searching a long text, reading it in parts, and sums over its tables."""
