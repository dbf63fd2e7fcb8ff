"""Decides whether a change to a reminder means its last firing, its snooze or its next time."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from bot.features.reminders import firing, reminders
from bot.features.reminders.reminders import ReminderState
from bot.scheduler.schedule import Once, Schedule
from config.core import Tx
from config.tables import CommitmentRow, FiringRow, firings, outbox

_RECENT = timedelta(hours=1)
_SOON = timedelta(hours=12)


class _LastFiring(NamedTuple):
    row: FiringRow
    at: datetime
    is_recent: bool
    """It has just fired or is snoozed, so the owner probably means it."""


def resolve_reminder(tx: Tx, reminder_id: int) -> CommitmentRow:
    """Return the reminder, or its snooze if it has fired."""
    reminder = reminders.by_id(tx, reminder_id)
    return (reminder.state == ReminderState.FIRED and _coming_snooze(tx, reminder)) or reminder


def time_to_move_from(tx: Tx, reminder: CommitmentRow) -> datetime:
    """Return the local time that a move starts from. Of a snooze only the day counts."""
    last = _last_of_series(tx, reminder)
    if last and last.is_recent and (own := _own_last_firing(tx, reminder)):
        return datetime.combine(tx.local(last.at), tx.local(own.due_at).timetz())
    return tx.local(reminder.due_at)


def target(tx: Tx, reminder: CommitmentRow, schedule: Schedule | None) -> CommitmentRow | None:
    """Return the row that `change` would change, or None if it would create a snooze."""
    last = _firing_to_snooze(tx, reminder, schedule)
    return firing.snooze_of(tx, last.row) if last else reminder


def change(
    tx: Tx,
    reminder: CommitmentRow,
    text: str | None,
    schedule: Schedule | None,
    *,
    source: str,
    outside: bool = False,
) -> CommitmentRow:
    """Change a reminder or, if the time is meant for a series' last firing, snooze only that."""
    if schedule and (last := _firing_to_snooze(tx, reminder, schedule)):
        return firing.snooze(tx, last.row, text, schedule, source=source, outside=outside)
    changed = reminders.change(tx, reminder, text, schedule, source=source, outside=outside)
    if reminder.state != ReminderState.FIRED and schedule:
        firing.show_snooze(tx, changed)
    return changed


def cancel(
    tx: Tx, reminder: CommitmentRow, key: str, channel: str | None, *, source: str
) -> CommitmentRow:
    """Cancel a reminder and its snooze. The caller confirms the reminder itself."""
    if again := _coming_snooze(tx, reminder):
        again = cancel(tx, again, f"{key}:snooze", channel, source=source)
        reminders.confirm(tx, f"{key}:snooze", again, channel, recorded=False)
    cancelled = reminders.cancel(tx, reminder, source=source)
    firing.show_snooze(tx, cancelled)
    return cancelled


def _firing_to_snooze(
    tx: Tx, reminder: CommitmentRow, schedule: Schedule | None
) -> _LastFiring | None:
    """Return the last firing if the new time is meant for it.

    In doubt it is: a reminder too many is better than one too few.
    """
    if not (isinstance(schedule, Once) and (last := _last_of_series(tx, reminder))):
        return None
    was, to = last.at, schedule.at
    coming = min(reminder.due_at, reminder.moved_from or reminder.due_at)
    meant = to < coming and (
        (last.row.state != "done" and to - was < coming - to)
        or (last.is_recent and to - tx.now < _SOON)
        or tx.local(was).date() == tx.local(to).date() < tx.local(coming).date()
    )
    return last if meant else None


def _last_of_series(tx: Tx, series: CommitmentRow) -> _LastFiring | None:
    if not (
        series.rule
        and series.state == ReminderState.SCHEDULED
        and (row := _last_firing(tx, series))
    ):
        return None
    if (again := _coming_snooze(tx, series)) and again.due_at < series.due_at:
        return _LastFiring(row, again.due_at, is_recent=True)
    sent = tx.find(outbox, key=f"reminder:{row.id}")  # It may have gone off late.
    return _LastFiring(row, row.due_at, is_recent=bool(sent and tx.now - sent.created_at < _RECENT))


def _coming_snooze(tx: Tx, reminder: CommitmentRow) -> CommitmentRow | None:
    again = (row := _last_firing(tx, reminder)) and firing.snooze_of(tx, row)
    return again if again and again.state == ReminderState.SCHEDULED else None


def _last_firing(tx: Tx, reminder: CommitmentRow) -> FiringRow | None:
    """Return the reminder's last firing, or that of its last snooze that has fired."""
    last = None
    while row := _own_last_firing(tx, reminder):
        last, again = row, firing.snooze_of(tx, row)
        if not again or again.state != ReminderState.FIRED:
            break
        reminder = again
    return last


def _own_last_firing(tx: Tx, reminder: CommitmentRow) -> FiringRow | None:
    own = select(firings).filter_by(commitment_id=reminder.id)
    return tx.first(own.order_by(firings.c.id.desc()).limit(1))
