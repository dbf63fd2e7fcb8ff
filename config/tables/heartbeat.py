"""The tables of heartbeat."""
