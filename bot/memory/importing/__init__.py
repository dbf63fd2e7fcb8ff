"""Reading the owner's notes and old conversations into memory."""
