"""Bytes to text: files, HTML, mail and calendars."""
