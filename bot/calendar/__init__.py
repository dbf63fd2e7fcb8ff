"""Reading the owner's calendars. Changing them is for `bot.services`."""
