"""Whether a new time for a repeating reminder means the ring that was, or the one to come."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from bot.agenda import firing, reminders
from bot.agenda.schedule import Once, Schedule
from config.core import Row, Tx
from config.tables import firings, outbox

_JUST_RUNG = timedelta(hours=1)
_SOON = timedelta(hours=12)


class _Ring(NamedTuple):
    row: Row
    just_now: bool


def time_in_mind(tx: Tx, reminder: Row) -> datetime:
    """The local time that a move starts from."""
    ring = _last_ring(tx, reminder)
    return tx.local(ring.row.due_at if ring and ring.just_now else reminder.due_at)


def target(tx: Tx, reminder: Row, schedule: Schedule | None) -> Row | None:
    """What `change` would change. None if it would snooze a ring for the first time."""
    ring = _ring_meant(tx, reminder, schedule)
    return firing.snooze_of(tx, ring.row) if ring else reminder


def change(
    tx: Tx,
    reminder: Row,
    text: str | None,
    schedule: Schedule | None,
    *,
    source: str,
    outside: bool = False,
) -> Row:
    """As `reminders.change`, but a ring that was is snoozed, and its series stays as it is."""
    ring = _ring_meant(tx, reminder, schedule)
    snoozed = firing.snooze_of(tx, ring.row) if ring else None
    if ring and schedule and not snoozed:
        text, outside = (text, outside) if text else (reminder.text, reminder.outside)
        again = firing.snooze(tx, ring.row, text, schedule, outside=outside)
        tx.derive(f"commitment:{again.id}", source)
        return again
    return reminders.change(tx, snoozed or reminder, text, schedule, source=source, outside=outside)


def _ring_meant(tx: Tx, reminder: Row, schedule: Schedule | None) -> _Ring | None:
    """In doubt the last one is: a ring too many is better than one too few."""
    if not (isinstance(schedule, Once) and (ring := _last_ring(tx, reminder))):
        return None
    was, to = ring.row.due_at, schedule.at
    coming = min(reminder.due_at, reminder.moved_from or reminder.due_at)
    meant = to < coming and (
        to - was < coming - to
        or (ring.just_now and to - tx.now < _SOON)
        or tx.local(was).date() == tx.local(to).date() < tx.local(coming).date()
    )
    return ring if meant else None


def _last_ring(tx: Tx, reminder: Row) -> _Ring | None:
    if not reminder.cron or reminder.state != reminders.Status.SCHEDULED:
        return None
    own = select(firings).where(firings.c.commitment_id == reminder.id)
    for row in tx.rows(own.order_by(firings.c.id.desc()).limit(1)):
        sent = tx.find(outbox, key=f"reminder:{row.id}")  # It may have gone off late.
        return _Ring(row, just_now=bool(sent and tx.now - sent.created_at < _JUST_RUNG))
    return None
