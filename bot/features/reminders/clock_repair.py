"""Putting reminders right after the clock was wrong."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from sqlalchemy import select

from bot.features.reminders import firing, reminders
from bot.features.reminders.reminders import ReminderState
from bot.scheduler import stamps
from bot.scheduler.clock_repair import Affected, ClockRepair
from bot.scheduler.schedule import Recurring, latest_until, next_after
from bot.scheduler.stamps import Span, within
from config import tables
from config.core import Tx
from config.i18n import _, shortened
from config.tables import CommitmentRow, commitments, firings
from guard import outbox
from guard.outcomes import OutboxState
from guard.timekeeping import Occurrence

_MOST_LISTED = 10


def _reschedule(tx: Tx) -> None:
    for reminder in reminders.upcoming(tx):
        zone = tx.settings.timezone
        following = reminder.rule and next_after(Recurring(reminder.rule), tx.now, zone)
        if following and following < (reminder.moved_from or reminder.due_at):
            tx.update(commitments, reminder.id, due_at=following, moved_from=None)


def _occurrences(tx: Tx) -> dict[int, Occurrence]:
    return {
        row.id: Occurrence(version=row.version, due_at=row.due_at, moved_from=row.moved_from)
        for row in reminders.upcoming(tx)
        if row.rule
    }


def _restore(tx: Tx, noted: Mapping[int, Occurrence]) -> None:
    """Put the reminders back to these occurrences, unless the owner has changed them since."""
    for number, was in noted.items():
        if tx.find(commitments, id=number, version=was.version):
            tx.update(commitments, number, due_at=was.due_at, moved_from=was.moved_from)


def _undo_leap(tx: Tx, ahead: Span, length: timedelta) -> list[Affected]:
    early = _take_back_firings(tx, ahead)
    stamps.shift(tx, firings.c.due_at, -length, within(firings.c.due_at, ahead))
    set_meanwhile = []
    for reminder in reminders.upcoming(tx):
        is_dated = not reminder.rule or Recurring(reminder.rule).has_end
        if tx.now < reminder.created_at <= ahead[1] and is_dated:
            if firing.is_snooze(reminder):
                stamps.shift(tx, commitments.c.due_at, -length, commitments.c.id == reminder.id)
            else:
                set_meanwhile.append(reminder)
    lists = (
        (_("These rang too early, and will ring again:"), early, False),
        (_("These were set while the clock was wrong, so check their times:"), set_meanwhile, True),
    )
    return [_listed(tx, heading, rows, check) for heading, rows, check in lists if rows]


def _listed(tx: Tx, heading: str, rows: Sequence[CommitmentRow], needs_check: bool) -> Affected:
    lines = shortened([reminders.line(tx, row) for row in rows], _MOST_LISTED)
    text = "\n".join([heading, *(f"- {line}" for line in lines)])
    sources = [f"commitment:{row.id}" for row in rows]
    return Affected(text, sources, any(row.outside for row in rows), needs_check)


def _take_back_firings(tx: Tx, ahead: Span) -> list[CommitmentRow]:
    """Undo the firings in this span, and return the single reminders that will fire again."""
    early = select(firings).where(within(firings.c.due_at, ahead))
    again, unheard = [], set()
    for ring in tx.rows(early.order_by(firings.c.id.desc())):  # A snooze before its ring.
        reminder = tx.get(commitments, ring.commitment_id)
        # Both set and rung by the wrong clock, it came after the time that was meant.
        if reminder.created_at > tx.now and not reminder.rule:
            continue
        if reminder.rule and not tx.find(
            tables.outbox, key=f"reminder:{ring.id}", state=OutboxState.DELIVERED
        ):
            unheard.add(reminder.id)
        outbox.withdraw(tx, f"reminder:{ring.id}")
        outbox.withdraw(tx, f"overdue:{ring.id}")
        status = _("This rang too early, because my clock was wrong.")
        outbox.revise(tx, f"firing:{ring.id}", status, in_passing=True)
        if snooze := firing.snooze_of(tx, ring):
            tx.update(commitments, snooze.id, state=ReminderState.CANCELLED)
        if reminder.state == ReminderState.FIRED:
            tx.update(commitments, reminder.id, state=ReminderState.SCHEDULED)
            again.append(reminder)
        tx.change(firings.delete().filter_by(id=ring.id))
    for reminder in reminders.upcoming(tx):
        if reminder.rule and reminder.id in unheard:
            _fire_if_missed(tx, reminder, Recurring(reminder.rule))
    return [reminder for reminder in reversed(again) if not reminder.rule]


def _fire_if_missed(tx: Tx, reminder: CommitmentRow, schedule: Recurring) -> None:
    """Fire the latest real occurrence, if only the undelivered early firing stood for it."""
    latest = latest_until(schedule, tx.now, tx.settings.timezone)
    rung = select(firings.c.id).filter_by(commitment_id=reminder.id)
    if not latest or latest <= reminder.created_at:
        return
    if not tx.value(rung.where(firings.c.due_at >= latest)):
        tx.update(commitments, reminder.id, due_at=latest)


CLOCK_REPAIR = ClockRepair(
    reschedule=_reschedule, undo_leap=_undo_leap, occurrences=_occurrences, restore=_restore
)
