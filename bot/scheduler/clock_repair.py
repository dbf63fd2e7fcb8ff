"""Making schedules work again after the clock has gone back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import select

from bot.features.alerts import followups
from bot.features.oversight import weekly
from bot.features.reminders import firing, reminders
from bot.features.reminders.reminders import Status
from bot.features.routines import register
from bot.scheduler import jobs, stamps
from bot.scheduler.schedule import Recurring, latest_until, next_after
from bot.scheduler.stamps import Span, within
from config import tables
from config.core import Row, Tx
from config.i18n import _
from config.tables import approvals, changes, commitments, firings, inbox, runs
from config.tables.routines import occurrences, routines
from config.tables.team import tasks
from config.tables.watching import watches
from guard import outbox
from guard.approvals import OPEN_FOR
from guard.outcomes import State
from guard.payloads import Kind
from guard.timekeeping import LONGEST_STEP, Occurrence, StepBack

_DAY_IN_KEY = re.compile(r":(\d{4}-\d\d-\d\d)")
_MADE_AT = (tables.jobs.c.created_at, tables.outbox.c.created_at, tasks.c.created_at, changes.c.at)
_KEYED = (*(column.table for column in _MADE_AT), occurrences)
# Looking at these too soon does no harm.
_NOT_BEFORE = (tables.outbox.c.due_at, inbox.c.wait_until, runs.c.retry_at, watches.c.due_at)


def reschedule(tx: Tx) -> None:
    """Have everything that recurs come next by the present time."""
    for reminder in reminders.upcoming(tx):
        zone = tx.settings.timezone
        following = reminder.rule and next_after(Recurring(reminder.rule), tx.now, zone)
        if following and following < (reminder.moved_from or reminder.due_at):
            tx.update(commitments, reminder.id, due_at=following, moved_from=None)
    for routine in register.present(tx):
        has_ended = routine.rule and not (routine.paused or routine.due_at)
        if has_ended or (routine.due_at and routine.due_at > tx.now):
            tx.update(routines, routine.id, due_at=register.next_run(tx, routine.rule))
    weekly.forget_future_reports(tx)


def end_waits(tx: Tx) -> None:
    for column in _NOT_BEFORE:
        tx.change(column.table.update().where(column > tx.now).values({column.name: tx.now}))


def occurrences_of(rows: Iterable[Row]) -> dict[int, Occurrence]:
    return {
        row.id: Occurrence(version=row.version, due_at=row.due_at, moved_from=row.moved_from)
        for row in rows
        if row.rule
    }


def restore(tx: Tx, noted: Mapping[int, Occurrence]) -> None:
    """Put the reminders back to these occurrences, unless the owner has changed them since."""
    for number, was in noted.items():
        if tx.find(commitments, id=number, version=was.version):
            tx.update(commitments, number, due_at=was.due_at, moved_from=was.moved_from)


def undo_step_back(tx: Tx, step: StepBack, behind: Span) -> None:
    """Take back what followed from a clock that was behind."""
    if step.followed:
        _reclaim_keys(tx, step.number)
        restore(tx, step.occurrences)
        left = replace(tx, now=step.left_at)
        for routine in tx.rows(select(routines).where(routines.c.due_at < step.left_at)):
            tx.update(routines, routine.id, due_at=register.next_run(left, routine.rule))
    if step.length > LONGEST_STEP:
        for table in (approvals, tables.outbox):
            added = table.c.id > step.last_ids[table.name]
            stamps.shift(
                tx, table.c.expires_at, step.length, added & within(table.c.created_at, behind)
            )
        stamps.move_forward(tx, behind, step.length, after_ids=step.last_ids)
        stamps.move_marks_forward(tx, (behind[0] - step.followed, behind[1]), step.length)


def free_keys(tx: Tx, ahead: Span, number: int) -> None:
    """Let what was done for a time that is yet to come be done again then.

    The keys that stop a day's briefing or a routine's run from repeating get a suffix.
    """
    today = tx.local().date().isoformat()
    runs_ahead = select(occurrences).where(within(occurrences.c.due_at, ahead))
    keys = {row.key for row in tx.rows(runs_ahead)}
    for made_at in _MADE_AT:
        for row in tx.rows(select(made_at.table.c.key).where(within(made_at, ahead))):
            if (day := _DAY_IN_KEY.search(row.key)) and day[1] > today:
                keys.add(row.key)
    for key in keys:
        if (job := tx.find(tables.jobs, key=key)) and job.state in jobs.UNFINISHED:
            jobs.give_back(tx, job, crashed=False)
            jobs.end(tx, job, jobs.JobState.SKIPPED, "stale")
        if tx.find(tables.outbox, key=key, kind=Kind.TIMED):
            outbox.withdraw(tx, key)
        for table in _KEYED:
            tx.change(table.update().filter_by(key=key).values(key=key + _suffix(number)))


def _reclaim_keys(tx: Tx, number: int) -> None:
    """Undo `free_keys`, since that time had come after all."""
    suffix = _suffix(number)
    for table in _KEYED:
        for row in tx.rows(select(table.c.id, table.c.key).where(table.c.key.endswith(suffix))):
            if not tx.find(table, key=(key := row.key.removesuffix(suffix))):
                tx.update(table, row.id, key=key)


def _suffix(number: int) -> str:
    return f":early{number}"


def undo_leap(tx: Tx, ahead: Span, length: timedelta) -> tuple[Sequence[Row], Sequence[Row]]:
    """Take back what followed from a clock that was ahead.

    Returns the single reminders that will ring again, and those set by the wrong clock.
    """
    early = _take_back_rings(tx, ahead)
    stamps.shift(tx, firings.c.due_at, -length, within(firings.c.due_at, ahead))
    set_meanwhile = []
    for reminder in reminders.upcoming(tx):
        is_dated = not reminder.rule or Recurring(reminder.rule).has_end
        if tx.now < reminder.created_at <= ahead[1] and is_dated:
            if firing.is_snooze(reminder):
                stamps.shift(tx, commitments.c.due_at, -length, commitments.c.id == reminder.id)
            else:
                set_meanwhile.append(reminder)
    _reopen_followups(tx, ahead)
    too_early = within(occurrences.c.due_at, ahead)
    tx.change(occurrences.delete().where(too_early, occurrences.c.task_id.is_(None)))
    stamps.shift(tx, occurrences.c.due_at, -length, too_early)
    made_ahead = within(tables.outbox.c.created_at, ahead)
    stamps.shift(tx, tables.outbox.c.expires_at, -length, made_ahead)
    latest = tx.now + OPEN_FOR
    too_late = within(approvals.c.expires_at, (latest, ahead[1] + OPEN_FOR))
    tx.change(approvals.update().where(too_late).values(expires_at=latest))
    stamps.move_back(tx, ahead, length)
    return early, set_meanwhile


def _take_back_rings(tx: Tx, ahead: Span) -> list[Row]:
    early = select(firings).where(within(firings.c.due_at, ahead))
    again, unheard = [], set()
    for ring in tx.rows(early.order_by(firings.c.id.desc())):  # A snooze before its ring.
        reminder = tx.get(commitments, ring.commitment_id)
        # Both set and rung by the wrong clock, it came after the time that was meant.
        if reminder.created_at > tx.now and not reminder.rule:
            continue
        if reminder.rule and not tx.find(
            tables.outbox, key=f"reminder:{ring.id}", state=State.DELIVERED
        ):
            unheard.add(reminder.id)
        outbox.withdraw(tx, f"reminder:{ring.id}")
        outbox.withdraw(tx, f"overdue:{ring.id}")
        status = _("This rang too early, because my clock was wrong.")
        outbox.revise(tx, f"firing:{ring.id}", status, in_passing=True)
        if snooze := firing.snooze_of(tx, ring):
            tx.update(commitments, snooze.id, state=Status.CANCELLED)
        if reminder.state == Status.FIRED:
            tx.update(commitments, reminder.id, state=Status.SCHEDULED)
            again.append(reminder)
        tx.change(firings.delete().filter_by(id=ring.id))
    for reminder in reminders.upcoming(tx):
        if reminder.id in unheard:
            _ring_if_missed(tx, reminder)
    return [reminder for reminder in reversed(again) if not reminder.rule]


def _ring_if_missed(tx: Tx, reminder: Row) -> None:
    """The early ring also stood for an occurrence that has really come, in downtime, say."""
    latest = latest_until(Recurring(reminder.rule), tx.now, tx.settings.timezone)
    rung = select(firings.c.id).filter_by(commitment_id=reminder.id)
    if not latest or latest <= reminder.created_at:
        return
    if not tx.value(rung.where(firings.c.due_at >= latest)):
        tx.update(commitments, reminder.id, due_at=latest)


def _reopen_followups(tx: Tx, ahead: Span) -> None:
    table = tables.heartbeat.followups
    given_up = table.c.state.in_((followups.State.UNANSWERED, followups.State.UNCHECKED))
    for row in tx.rows(select(table).where(given_up, within(table.c.due_at, ahead))):
        tx.update(table, row.id, state=followups.State.WAITING, settled_at=None)
        outbox.withdraw(tx, key := f"followup:{row.id}")
        told = tables.outbox.update().filter_by(key=key)
        tx.change(told.values(key=f"{key}:{tx.now.timestamp()}"))
