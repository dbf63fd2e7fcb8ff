"""The one path from the owner's input to Ivy's answer."""
