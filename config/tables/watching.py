"""The tables of watching."""
