"""`/watch`."""

from config.core import Row, Tx


def handle(tx: Tx, row: Row, argument: str) -> str | None:
    return None
