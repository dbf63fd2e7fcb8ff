"""What can come of speaking to a server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Output:
    text: str
    is_error: bool


class Unreachable(Exception):
    """No call was made. The cause may quote the server, so it is outside text."""


class KeyRefused(Unreachable):
    """The server does not accept the key in its headers."""


class NoAnswer(Exception):
    """The call was made, and no answer came."""


class TooLarge(NoAnswer):
    """The call was made, and the server sent more than is read."""
