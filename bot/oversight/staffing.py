"""Drafting, trying and hiring a specialist."""

from config.core import Row, Tx
from guard.payloads import Message


def finished(tx: Tx, task: Row, message: Message) -> None:
    """Called once as the task closes, to deliver its closing message in this purpose's way."""
