"""Forgetting, as the write that the owner taps for."""

from bot.agent.cards.proposal import Described
from bot.agent.promises import ClaimKind
from guard.payloads import Value

GONE = "[forgotten]"
"""What is left in a row that has to stay for its key or its place in a transcript."""


class CardLine(Value):
    """One numbered line of a forgetting's card."""

    name: str
    """The reference of the thing that the line shows."""
    text: str
    """One line of Markdown."""
    refs: tuple[str, ...]
    """The thing with its parts and copies."""
    ticked: bool
    outside: bool = False


class Forget(Described):
    """With nothing but the title GONE, it is what remains of any forgotten write."""

    action, target, needs_approval, repeatable = "forget", "forgetting", True, True
    proves = (ClaimKind.MEMORY,)
    reaches_out, model_hears_title = False, False

    query: str = ""
    refs: tuple[str, ...] = ()
    """The ticked items and the request. Only later copies of these may join them."""
    channel: str | None = None
    card: str = ""
    """The approval's key."""
    items: tuple[CardLine, ...] = ()
    phrases: tuple[tuple[str, ...], ...] = ()
    """A text with all the words of one of these gives it away."""
    last_ids: dict[str, int] = {}  # noqa: RUF012 - pydantic copies it
    """For each kind of row, the newest that the search saw. Empty on a card from before items."""
    remarks: str = ""
    """The end of the card, which is the same whatever is ticked."""

    def quotes_others(self) -> bool:
        return True
