"""The owner's one switch. While it is on, Ivy answers and reminds, and all else waits."""

from datetime import datetime

from config.core import Row, Tx
from guard import audit, outbox
from guard.outcomes import Held, Hold
from guard.payloads import Kind, Payload, Write

_MARK = "paused_since"
# Named one by one, so that a new writer is paused until somebody decides otherwise.
_STAY_AT_HOME = frozenset(
    (
        *("forgetting", "heartbeat", "home", "invoices", "memory", "oversight", "pipeline"),
        *("routines", "skills", "todos", "watching", "workspace"),
    )
)


def since(tx: Tx) -> datetime | None:
    mark = tx.mark(_MARK)
    return datetime.fromisoformat(mark) if mark else None


def begin(tx: Tx, actor: str) -> None:
    tx.set_mark(_MARK, tx.now.isoformat())
    audit.record(tx, actor, "paused", "ivy")


def end(tx: Tx, actor: str) -> None:
    tx.set_mark(_MARK, None)
    outbox.reconsider(tx, Hold.PAUSED)
    audit.record(tx, actor, "resumed", "ivy")


def reaches_out(payload: Payload) -> bool:
    return isinstance(payload, Write) and payload.target not in _STAY_AT_HOME


def stops(tx: Tx, payload: Payload) -> bool:
    return reaches_out(payload) and bool(since(tx))


def hold(tx: Tx, row: Row, payload: Payload) -> Held | None:
    waits = stops(tx, payload) or (row.kind == Kind.UNPROMPTED and since(tx))
    return Held(Hold.PAUSED, row.expires_at) if waits else None
