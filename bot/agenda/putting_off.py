"""Whether a new time for a repeating reminder means the ring that was, or the one to come."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from bot.agenda import reminders
from bot.agenda.schedule import Once, Schedule
from config.core import Row, Tx
from config.tables import firings, outbox

_JUST_RUNG = timedelta(hours=1)
_SOON = timedelta(hours=12)


class _Ring(NamedTuple):
    due: datetime
    just_now: bool


def time_in_mind(tx: Tx, reminder: Row) -> datetime:
    """The local time that a move starts from."""
    ring = _last_ring(tx, reminder)
    return tx.local(ring.due if ring and ring.just_now else reminder.due_at)


def ring_again(
    tx: Tx,
    key: str,
    reminder: Row,
    text: str | None,
    schedule: Schedule | None,
    *,
    source: str,
    outside: bool = False,
) -> Row | None:
    """A single reminder, as Snooze makes, if the ring that was is meant. The series stays as is."""
    if not (isinstance(schedule, Once) and _means_last_ring(tx, reminder, schedule.at)):
        return None
    text, outside = (text, outside) if text else (reminder.text, reminder.outside)
    again = reminders.create(tx, key, text, schedule, source=source, outside=outside)
    tx.derive(f"commitment:{again.id}", f"commitment:{reminder.id}")
    return again


def _means_last_ring(tx: Tx, reminder: Row, to: datetime) -> bool:
    """In doubt it does: a ring too many is better than one too few."""
    coming: datetime = reminder.due_at
    if not (ring := _last_ring(tx, reminder)) or to >= coming:
        return False
    return (
        to - ring.due < coming - to
        or (ring.just_now and to - tx.now < _SOON)
        or tx.local(ring.due).date() == tx.local(to).date() < tx.local(coming).date()
    )


def _last_ring(tx: Tx, reminder: Row) -> _Ring | None:
    if not reminder.cron or reminder.state != reminders.Status.SCHEDULED:
        return None
    own = select(firings).where(firings.c.commitment_id == reminder.id)
    for firing in tx.rows(own.order_by(firings.c.id.desc()).limit(1)):
        sent = tx.find(outbox, key=f"reminder:{firing.id}")  # It may have gone off late.
        return _Ring(firing.due_at, just_now=bool(sent and tx.now - sent.created_at < _JUST_RUNG))
    return None
