"""Processes, logs and imports: what Ivy needs of the machine that she runs on."""
