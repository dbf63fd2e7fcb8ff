"""Reading iCalendar text. Start at `ical`."""
