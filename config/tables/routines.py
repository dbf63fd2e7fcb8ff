"""The tables of routines."""
