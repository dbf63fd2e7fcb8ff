"""A command's answer that shows stored things, so that forgetting and taint must follow it."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from sqlalchemy import Executable, Table

from config.core import Row, Tx
from guard import outbox
from guard.payloads import Kind, Message

Found = TypeVar("Found", bound=Row | None)


class WatchedTx(Tx):
    """Notes whether a row with outside text is read, since an answer may then quote it."""

    read_outside_text = False

    def rows(self, query: Executable, **parameters: object) -> Sequence[Row]:
        return [self._seen(row) for row in super().rows(query, **parameters)]

    def first(self, query: Executable) -> Row | None:
        return self._seen(super().first(query))

    def find(self, table: Table, **equal: object) -> Row | None:
        return self._seen(super().find(table, **equal))

    def get(self, table: Table, row_id: int) -> Row:
        return self._seen(super().get(table, row_id))

    def _seen(self, row: Found) -> Found:
        payload = getattr(row, "payload", None) or {}  # A message in the outbox has its mark there.
        self.read_outside_text |= bool(getattr(row, "outside", False) or payload.get("outside"))
        return row


def post(
    tx: Tx, command: Row, message: Message, shown: Iterable[str] = (), subject: str | None = None
) -> None:
    key, sources = f"answer:{command.id}", [f"inbox:{command.id}", *shown]
    outbox.post(
        tx, key, Kind.REPLY, message, channel=command.channel, sources=sources, subject=subject
    )
