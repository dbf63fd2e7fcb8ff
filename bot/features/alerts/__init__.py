"""Urgent mail, changed events and answers that do not come."""
