"""Bundling held messages into one digest. Its row is their `carrier`, whose outcome they share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

from pydantic import ValidationError
from sqlalchemy import select

from config.core import Tx
from config.i18n import _, moment
from config.tables import OutboxRow, outbox
from guard import outbox as posting
from guard.outcomes import Hold, OutboxState
from guard.payloads import Kind, Message, message_of


def held_back(tx: Tx) -> list[OutboxRow]:
    """Return the held messages that a digest may include, oldest first."""
    held = select(outbox).where(outbox.c.settled_at.is_(None), outbox.c.carrier_id.is_(None))
    return [row for row in tx.rows(held.order_by(outbox.c.id)) if can_be_bundled(tx, row)]


def can_be_bundled(tx: Tx, row: OutboxRow) -> bool:
    if (
        row.state != OutboxState.HELD
        or row.reason in (Hold.RETRY, Hold.REPORT)
        or row.action != Message.action
    ):
        return False
    if row.admitted_at or (row.expires_at and row.expires_at <= tx.now):
        return False
    try:
        message = message_of(row)
    except ValidationError:  # It goes singly, and is then set aside.
        return False
    return not (message.alone or message.file_id or message.aside)


def listing(tx: Tx, rows: Sequence[OutboxRow]) -> str:
    def when(row: OutboxRow) -> str:
        local = tx.local(message_of(row).due_at or row.created_at)
        return f"{local:%H:%M}" if local.date() == tx.local().date() else moment(local)

    by_time = groupby(rows, when)
    return "\n\n".join(
        f"**{time}**\n" + "\n\n".join(_close_fence(message_of(row).text) for row in group)
        for time, group in by_time
    )


def _close_fence(markdown: str) -> str:
    """Close a fence left open, which would swallow the entries after it."""
    fences = sum(line.startswith("```") for line in markdown.splitlines())
    return f"{markdown}\n```" if fences % 2 else markdown


def attach(tx: Tx, carrier_id: int, rows: Sequence[OutboxRow]) -> None:
    """Make these rows share the outcome of the message that includes their text."""
    for row in rows:
        tx.update(outbox, row.id, carrier_id=carrier_id, due_at=None)
    tx.derive(f"outbox:{carrier_id}", *(f"outbox:{row.id}" for row in rows))


def bundle_released(tx: Tx, channel_if_free: Callable[[Tx, OutboxRow], str | None]) -> None:
    """Replace held messages that are released together by one digest.

    `channel_if_free` names the channel that a row would take now, if nothing holds it.
    """
    groups = defaultdict(list)
    for row in held_back(tx):
        if row.due_at and row.due_at <= tx.now and (channel := channel_if_free(tx, row)):
            groups[channel].append(row)
    for target, rows in groups.items():
        if len(rows) < 2:
            continue
        kind = min((Kind(row.kind) for row in rows), key=list(Kind).index)
        heading = _("**{count} messages were held back**").format(count=len(rows))
        messages = [message_of(row) for row in rows]
        digest = Message(
            text=f"{heading}\n\n{listing(tx, rows)}",
            alone=True,
            urgent=any(message.urgent for message in messages),
            outside=any(message.outside for message in messages),
        )
        key = f"digest:{rows[0].id}:{int(tx.now.timestamp())}"
        if carrier_id := posting.post(tx, key, kind, digest, channel=target):
            attach(tx, carrier_id, rows)
            tx.update(outbox, carrier_id, created_at=rows[0].created_at)  # Their place in line.
