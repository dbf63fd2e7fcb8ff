"""Asking to forget."""

from config.core import Row, Tx


def command(tx: Tx, row: Row, argument: str) -> str | None:
    return None
