"""Working through the night's list."""

from bot.agenda.sections import Part
from config.core import Row, Tx
from guard.payloads import Message


def has_work(tx: Tx) -> bool:
    return False


def carry_out(tx: Tx) -> None:
    pass


def finished(tx: Tx, task: Row, message: Message) -> None:
    """Called once as the task closes, to deliver its closing message in this purpose's way."""


def for_briefing(tx: Tx, *, evening: bool) -> list[Part]:
    return []
