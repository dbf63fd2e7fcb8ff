"""Forgetting, as the write that the owner taps for."""

from guard.payloads import Described

GONE = "[forgotten]"
"""What is left in a row that has to stay for its key or its place in a transcript."""


class Forget(Described):
    """With nothing but the title GONE, it is what remains of any forgotten write."""

    action, target, needs_approval, repeatable = "forget", "forgetting", True, True

    query: str = ""
    refs: tuple[str, ...] = ()
    """What the card was made from, and the request. Later copies are looked for after the tap."""
    channel: str | None = None
    card: str = ""
    """The approval's key."""
