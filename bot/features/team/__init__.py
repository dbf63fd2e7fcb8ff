"""Specialists, their tasks and their sandbox."""
