"""Reading and changing calendars."""
