"""`/urgent` and `/followups`."""

from config.core import Row, Tx


def urgent(tx: Tx, row: Row, argument: str) -> str | None:
    return None


def followups(tx: Tx, row: Row, argument: str) -> str | None:
    return None
