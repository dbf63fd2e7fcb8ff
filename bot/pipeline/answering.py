"""A command's answer that shows stored things, so that forgetting and taint must follow it."""

from collections.abc import Iterable

from config.core import Row, Tx
from guard import outbox
from guard.payloads import Kind, Message


def post(
    tx: Tx, command: Row, message: Message, shown: Iterable[str] = (), subject: str | None = None
) -> None:
    key, sources = f"answer:{command.id}", [f"inbox:{command.id}", *shown]
    outbox.post(
        tx, key, Kind.REPLY, message, channel=command.channel, sources=sources, subject=subject
    )
