"""The one exception whose text is written for the owner."""


class UserError(Exception):
    """An error that the owner can fix. The message names the cause and the fix."""
