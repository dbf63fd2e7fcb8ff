"""Answers an input without a model, so that forgetting and taint follow what the answer shows."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Executable, Table

from bot.agent.handlers import InputHandler
from bot.agent.incoming import InputState
from config import faults
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow, inbox
from guard import outbox
from guard.payloads import Kind, Message

log = logging.getLogger(__name__)


class WatchedTx(Tx):
    """Notes whether a row with outside text is read, since an answer may then quote it."""

    read_outside_text = False

    def rows(self, query: Executable, **parameters: object) -> Sequence[Any]:
        return [self._seen(row) for row in super().rows(query, **parameters)]

    def first(self, query: Executable) -> Any:
        return self._seen(super().first(query))

    def find(self, table: Table, **equal: object) -> Any:
        return self._seen(super().find(table, **equal))

    def get(self, table: Table, row_id: int) -> Any:
        return self._seen(super().get(table, row_id))

    def _seen(self, row: Any) -> Any:
        payload = getattr(row, "payload", None) or {}  # A message in the outbox has its mark there.
        self.read_outside_text |= bool(getattr(row, "outside", False) or payload.get("outside"))
        return row


def post(
    tx: Tx,
    command: InboxRow,
    message: Message,
    shown: Iterable[str] = (),
    subject: str | None = None,
) -> None:
    """Post the answer to an input. `shown` are references to the rows that it quotes."""
    key, sources = f"answer:{command.id}", [f"inbox:{command.id}", *shown]
    outbox.post(
        tx, key, Kind.REPLY, message, channel=command.channel, sources=sources, subject=subject
    )


def run_handler(tx: Tx, row: InboxRow, handler: InputHandler) -> None:
    """Mark an input as handled, and post what its handler says or why it failed."""
    tx.update(inbox, row.id, state=InputState.HANDLED)
    watched = WatchedTx(tx.connection, tx.now, tx.settings, tx.home, tx.features, tx.touched)
    if text := _outcome(watched, row, handler):
        post(tx, row, Message(text=text, outside=watched.read_outside_text))


def _outcome(tx: Tx, row: InboxRow, handler: InputHandler) -> str | None:
    try:
        with tx.connection.begin_nested():
            return handler(tx, row)
    except UserError as problem:
        return str(problem)
    except Exception as error:
        if faults.database_is_away(error):
            raise  # Nothing is stored, nothing acknowledged: the platform delivers it again.
        log.exception("input %s could not be handled", row.id)
        return _("That went wrong on my side, and nothing was changed. The details are in my log.")
