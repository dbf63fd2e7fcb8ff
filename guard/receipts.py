"""Delivery reports from a platform, which can come late, twice or out of order.

A report is only noted here, and its row made due: the dispatcher decides what follows.
"""

import re
from dataclasses import asdict
from typing import Literal

from sqlalchemy import select

from config.core import Tx
from config.tables import OutboxRow, PartRow, outbox, parts
from guard import audit, budget
from guard import parts as stored
from guard.outcomes import Failed, Hold, OutboxState, TryLater, WindowClosed
from guard.parts import Progress

Receipt = Literal["accepted", "delivered", "read"]
FailureReport = TryLater | WindowClosed | Failed

_RANK = (None, "accepted", "delivered", "read")
_REFUSALS: dict[str, type[FailureReport]] = {
    "later": TryLater,
    "shut": WindowClosed,
    "failed": Failed,
}


def ticket(part: PartRow) -> str:
    return f"{part.id}-{part.tries}"


def note(tx: Tx, ticket: str, external_id: str, report: Receipt | FailureReport) -> None:
    numbers = re.fullmatch(r"(\d{1,9})-(\d{1,9})", ticket)
    part = numbers and tx.find(parts, id=int(numbers[1]), tries=int(numbers[2]))
    if not part or part.refusal:  # About an attempt that has been dealt with.
        return
    row = tx.get(outbox, part.outbox_id)
    if row.state in (OutboxState.SKIPPED, OutboxState.FAILED):
        return
    assert row.target  # It is set together with the parts.
    if isinstance(report, str):
        if _RANK.index(report) > _RANK.index(part.receipt):
            tx.update(parts, part.id, receipt=report, state=Progress.SENT, external_id=external_id)
            audit.record(tx, row.target, f"reported_{report}", f"outbox:{row.id}")
            tx.update(outbox, row.id, changed_at=tx.now)
            if part.state != Progress.SENT:
                _reopen(tx, row)
    elif part.receipt in (None, "accepted"):  # What has reached the phone cannot fail any more.
        [kind] = (name for name, refusal in _REFUSALS.items() if isinstance(report, refusal))
        tx.update(parts, part.id, refusal={"kind": kind, **asdict(report)})
        audit.record(tx, row.target, "reported_failure", f"outbox:{row.id}", report.why)
        _reopen(tx, row)


def take_refusal(tx: Tx, outbox_id: int) -> FailureReport | None:
    """Mark refused parts as unsent and return why. Later reports on them are ignored."""
    refused = [part for part in stored.of(tx, outbox_id) if part.refusal]
    for part in refused:
        if part.charge_id:  # The fee is for delivery.
            budget.release(tx, part.charge_id)
        undone = {"charge_id": None, "refusal": None, "receipt": None, "external_id": None}
        tx.update(parts, part.id, state=Progress.PENDING, tries=part.tries + 1, **undone)
    if not refused:
        return None
    details = dict(refused[0].refusal or {})
    return _REFUSALS[details.pop("kind")](**details)


def _reopen(tx: Tx, row: OutboxRow) -> None:
    unsettled = {"state": OutboxState.HELD, "settled_at": None, "changed_at": tx.now}
    tx.update(outbox, row.id, reason=Hold.REPORT, due_at=tx.now, **unsettled)
    for carried in tx.rows(select(outbox).where(outbox.c.carrier_id == row.id)):
        tx.update(outbox, carried.id, reason=Hold.WINDOW, **unsettled)
