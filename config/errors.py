"""The one exception whose text is written for the owner."""


class UserError(Exception):
    """Something the owner can put right. The message names the cause and the fix."""
