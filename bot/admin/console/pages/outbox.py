"""Everything that was to leave Ivy, with its outcome and the reason for it."""

from typing import Any, NamedTuple

from sqlalchemy import select

from bot.admin.console import params, routes, words
from bot.admin.console.trail import things
from config.core import Tx
from config.i18n import _
from config.tables import ApprovalRow, OutboxRow, approvals, outbox
from guard.outcomes import OutboxState
from guard.payloads import Message, label_of, message_of
from guard.text import literal

ROWS = select(outbox, approvals.c.outside).outerjoin(approvals)


class Line(NamedTuple):
    """A row in words. The label keeps a message from passing for the action that it is about."""

    row: OutboxRow
    label: str
    heading: str
    """One line of Markdown."""
    outcome: str
    card: ApprovalRow | None = None
    """The card that this message shows."""


def line(tx: Tx, row: OutboxRow) -> Line:
    delivered, outcome = row.state == OutboxState.DELIVERED, words.state(row.state)
    if row.action != Message.action:
        return Line(row, "", _action(row), _("carried out") if delivered else outcome)
    heading = message_of(row).heading
    if card := things.card_shown_by(tx, row):
        outcome = _("shown to you") if delivered else outcome
        return Line(row, _("Request for your approval"), heading, outcome, card)
    return Line(row, _("Message to you"), heading, outcome)


def _action(row: OutboxRow) -> str:
    what = row.payload.get("title") or label_of(row.action)
    if email := row.payload.get("email"):
        what += f": {literal(email['subject'])} → {literal(', '.join(email['to']))}"
    return str(what)


def _outbox(tx: Tx, query: routes.Query) -> dict[str, Any]:
    chosen = next((state for state in OutboxState if state == query.get("outcome")), None)
    rows, before = params.newest(
        tx, ROWS.where(outbox.c.state == chosen) if chosen else ROWS, query
    )
    return {
        "states": list(OutboxState),
        "chosen": chosen,
        "lines": [line(tx, row) for row in rows],
        "before": before,
    }


ROUTES = [routes.page("outbox", _outbox)]
