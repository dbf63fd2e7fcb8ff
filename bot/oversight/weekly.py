"""What the controls did this week."""

from bot.agenda.sections import Part
from config.core import Row, Tx


def for_briefing(tx: Tx, *, evening: bool) -> list[Part]:
    return []


def handle(tx: Tx, row: Row, argument: str) -> str | None:
    return None
