"""Everything that was to leave Ivy, with its outcome and the reason for it."""

from typing import Any

from sqlalchemy import select

from bot.console import frame, newest, words
from config.core import Row, Tx
from config.tables import approvals, outbox
from guard.outcomes import State
from guard.payloads import Message, message_of
from guard.text import literal

ROWS = select(outbox, approvals.c.outside).outerjoin(approvals)


def heading(row: Row) -> str:
    """One line of Markdown."""
    if row.action == Message.action:
        return message_of(row).heading
    what = row.payload.get("title") or words.action(row.action)
    if email := row.payload.get("email"):
        what += f": {literal(email['subject'])} → {literal(', '.join(email['to']))}"
    return str(what)


def _outbox(tx: Tx, query: frame.Query) -> dict[str, Any]:
    chosen = next((state for state in State if state == query.get("outcome")), None)
    rows, before = newest.first(tx, ROWS.where(outbox.c.state == chosen) if chosen else ROWS, query)
    return {
        "words": words,
        "states": list(State),
        "chosen": chosen,
        "rows": [(row, heading(row)) for row in rows],
        "before": before,
    }


ROUTES = [frame.page("outbox", _outbox)]
