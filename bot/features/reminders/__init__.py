"""Reminders, once or repeating."""
