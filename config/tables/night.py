"""The tables of night."""
