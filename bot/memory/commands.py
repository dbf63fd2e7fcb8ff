"""`/memory` and `/why`."""

from config.core import Row, Tx


def memory(tx: Tx, row: Row, argument: str) -> str | None:
    return None


def why(tx: Tx, row: Row, argument: str) -> str | None:
    return None
