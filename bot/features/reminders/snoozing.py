"""Whether a change to a reminder means the ring that was, its snooze, or the ring to come."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from bot.features.reminders import firing, reminders
from bot.features.reminders.reminders import Status
from bot.scheduler.schedule import Once, Schedule
from config.core import Row, Tx
from config.tables import firings, outbox

_JUST_RUNG = timedelta(hours=1)
_SOON = timedelta(hours=12)


class _Ring(NamedTuple):
    row: Row
    at: datetime
    in_mind: bool


def resolve_reminder(tx: Tx, reminder_id: int) -> Row:
    """A single reminder that has rung lives on in its snooze."""
    reminder = reminders.by_id(tx, reminder_id)
    return (reminder.state == Status.FIRED and _coming_snooze(tx, reminder)) or reminder


def time_in_mind(tx: Tx, reminder: Row) -> datetime:
    """The local day and time that a move starts from. A snooze lends it only its day."""
    ring = _ring_that_was(tx, reminder)
    if ring and ring.in_mind and (own := _own_last_firing(tx, reminder)):
        return datetime.combine(tx.local(ring.at), tx.local(own.due_at).timetz())
    return tx.local(reminder.due_at)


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
    if schedule and (ring := _ring_meant(tx, reminder, schedule)):
        return firing.snooze(tx, ring.row, text, schedule, source=source, outside=outside)
    changed = reminders.change(tx, reminder, text, schedule, source=source, outside=outside)
    if reminder.state != Status.FIRED and schedule:
        firing.show_snooze(tx, changed)
    return changed


def cancel(tx: Tx, reminder: Row, key: str, channel: str | None, *, source: str) -> Row:
    """As `reminders.cancel`, with its snooze. The caller confirms the reminder itself."""
    if again := _coming_snooze(tx, reminder):
        again = cancel(tx, again, f"{key}:snooze", channel, source=source)
        reminders.confirm(tx, f"{key}:snooze", again, channel, recorded=False)
    cancelled = reminders.cancel(tx, reminder, source=source)
    firing.show_snooze(tx, cancelled)
    return cancelled


def _ring_meant(tx: Tx, reminder: Row, schedule: Schedule | None) -> _Ring | None:
    """In doubt the last one is: a ring too many is better than one too few."""
    if not (isinstance(schedule, Once) and (ring := _ring_that_was(tx, reminder))):
        return None
    was, to = ring.at, schedule.at
    coming = min(reminder.due_at, reminder.moved_from or reminder.due_at)
    meant = to < coming and (
        (ring.row.state != "done" and to - was < coming - to)
        or (ring.in_mind and to - tx.now < _SOON)
        or tx.local(was).date() == tx.local(to).date() < tx.local(coming).date()
    )
    return ring if meant else None


def _ring_that_was(tx: Tx, series: Row) -> _Ring | None:
    if not (series.rule and series.state == Status.SCHEDULED and (row := _last_firing(tx, series))):
        return None
    if (again := _coming_snooze(tx, series)) and again.due_at < series.due_at:
        return _Ring(row, again.due_at, in_mind=True)
    sent = tx.find(outbox, key=f"reminder:{row.id}")  # It may have gone off late.
    return _Ring(row, row.due_at, in_mind=bool(sent and tx.now - sent.created_at < _JUST_RUNG))


def _coming_snooze(tx: Tx, reminder: Row) -> Row | None:
    again = (row := _last_firing(tx, reminder)) and firing.snooze_of(tx, row)
    return again if again and again.state == Status.SCHEDULED else None


def _last_firing(tx: Tx, reminder: Row) -> Row | None:
    """Its own, or that of the last of its snoozes that has gone off."""
    last = None
    while row := _own_last_firing(tx, reminder):
        last, again = row, firing.snooze_of(tx, row)
        if not again or again.state != Status.FIRED:
            break
        reminder = again
    return last


def _own_last_firing(tx: Tx, reminder: Row) -> Row | None:
    own = select(firings).filter_by(commitment_id=reminder.id)
    return tx.first(own.order_by(firings.c.id.desc()).limit(1))
