"""Two entries that cannot both hold, put to the owner."""

from config.core import Tx


def tap(tx: Tx, number: int, choice: str) -> str | None:
    return None
