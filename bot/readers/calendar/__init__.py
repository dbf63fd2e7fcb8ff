"""The events in iCalendar text."""
