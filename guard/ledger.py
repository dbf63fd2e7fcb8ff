"""Writing an outcome down, with all that follows from it, in one transaction."""

from typing import assert_never

from sqlalchemy import select

from config.core import Row, Tx
from config.tables import messages, outbox
from guard import audit
from guard.outcomes import Delivered, Failed, Held, Hold, Outcome, Skipped, Uncertain
from guard.payloads import Message, message_of


def settle(tx: Tx, row: Row, outcome: Outcome) -> None:
    _store(tx, row, outcome)
    match outcome:
        case Delivered() | Uncertain():
            _add_to_conversation(tx, row)
            for carried in _carried_by(tx, row):
                _store(tx, carried, type(outcome)("carried"))
        case Skipped():
            _release_carried(tx, row, to_wait=True)
        case Failed():
            _release_carried(tx, row, to_wait=False)
        case Held():
            pass
        case _:
            assert_never(outcome)


def _store(tx: Tx, row: Row, outcome: Outcome) -> None:
    held = isinstance(outcome, Held)
    tx.update(
        outbox,
        row.id,
        state=outcome.state,
        reason=outcome.why,
        changed_at=tx.now,
        due_at=outcome.until if isinstance(outcome, Held) else None,
        settled_at=None if held else tx.now,
    )
    if (row.state, row.reason) != (outcome.state, outcome.why):
        audit.record(tx, "guard", outcome.state, f"outbox:{row.id}", outcome.why)


def _add_to_conversation(tx: Tx, row: Row) -> None:
    if row.action != Message.action or (message := message_of(row)).recorded or message.aside:
        return
    # A message that was reported undelivered and sent anew is in it already.
    if not tx.find(messages, outbox_id=row.id, role="sent"):
        tx.insert(
            messages,
            at=tx.now,
            role="sent",
            text=message.text,
            in_chat=True,
            outside=message.outside,
            outbox_id=row.id,
        )


def _carried_by(tx: Tx, row: Row) -> list[Row]:
    return list(tx.rows(select(outbox).filter_by(carrier_id=row.id).order_by(outbox.c.id)))


def _release_carried(tx: Tx, row: Row, *, to_wait: bool) -> None:
    """Free the passengers. After a failure each goes singly, since one may be the cause."""
    for carried in _carried_by(tx, row):
        reason = carried.reason if to_wait else Hold.RETRY
        tx.update(outbox, carried.id, carrier_id=None, due_at=tx.now, reason=reason)
