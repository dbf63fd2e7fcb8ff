"""Reading the owner's mail. Changing it is for `bot.services`."""
