"""The base agents, which read what the engine stamped and may only propose."""
