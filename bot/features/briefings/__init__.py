"""The morning and evening briefings."""
