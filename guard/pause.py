"""The pause: outside writes and unprompted messages wait until the owner resumes."""

from datetime import datetime, timedelta

from sqlalchemy import select

from config import tables
from config.core import Tx
from config.tables import OutboxRow
from guard import audit, outbox, parts, timekeeping
from guard.outcomes import Held, Hold
from guard.payloads import Kind, Payload, Write

_MARK = "paused_since"
_ENDED = "pause_ended_at"


def since(tx: Tx) -> datetime | None:
    mark = tx.mark(_MARK)
    return datetime.fromisoformat(mark) if mark else None


def last_ended(tx: Tx) -> datetime | None:
    mark = tx.mark(_ENDED)
    return datetime.fromisoformat(mark) if mark else None


def expiry_time(tx: Tx) -> datetime:
    """Return the time by which cards expire. It stops in a pause, and ignores clock jumps."""
    return min(timekeeping.trusted_now(tx), since(tx) or tx.now)


def begin(tx: Tx, actor: str) -> None:
    tx.set_mark(_MARK, tx.now.isoformat())
    audit.record(tx, actor, "paused", "ivy")


def end(tx: Tx, actor: str) -> None:
    _extend_deadlines(tx, since(tx) or tx.now)
    tx.set_mark(_MARK, None)
    tx.set_mark(_ENDED, tx.now.isoformat())
    outbox.reconsider(tx, Hold.PAUSED)
    audit.record(tx, actor, "resumed", "ivy")


def _extend_deadlines(tx: Tx, began: datetime) -> None:
    """Give cards and changes back the time that the pause took. An old tap is asked for again."""
    cards, rows = tables.approvals, tables.outbox
    held = select(rows).filter_by(settled_at=None, reason=Hold.PAUSED)
    changes = held.filter_by(kind=Kind.WRITE, approval_id=None)
    for table, query in ((cards, select(cards).filter_by(settled_at=None)), (rows, changes)):
        for row in tx.rows(query.where(table.c.expires_at > began)):
            lost = max(tx.now - max(began, row.created_at), timedelta())
            tx.update(table, row.id, expires_at=row.expires_at + lost)
    for failing in tx.rows(held.where(rows.c.failing_since.is_not(None))):
        tx.update(rows, failing.id, failing_since=tx.now)


def stops(tx: Tx, payload: Payload) -> bool:
    return isinstance(payload, Write) and payload.reaches_out and bool(since(tx))


def hold(tx: Tx, row: OutboxRow, payload: Payload) -> Held | None:
    waits = stops(tx, payload) or (row.kind == Kind.UNPROMPTED and since(tx))
    if not waits:
        return None
    # That a tapped action may have happened is told without waiting for the end of the pause.
    in_doubt = row.approval_id and parts.has_begun(tx, row)
    in_doubt = in_doubt and not (isinstance(payload, Write) and payload.must_finish)
    return Held(Hold.PAUSED, row.expires_at if in_doubt else None)
