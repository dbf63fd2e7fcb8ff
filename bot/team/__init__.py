"""Specialists, their tasks and the review of their work."""
