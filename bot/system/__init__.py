"""Processes, HTTP, folders and logs: what Ivy needs of the machine that she runs on."""
