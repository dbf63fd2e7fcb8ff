"""Making schedules work again after the clock has gone back, and what features declare for it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Column, Table, select

from bot.scheduler import jobs, stamps
from bot.scheduler.stamps import Span, within
from config import tables
from config.core import Tx
from config.tables import approvals, changes, inbox, runs
from guard import outbox
from guard.approvals import OPEN_FOR
from guard.payloads import Kind
from guard.timekeeping import LONGEST_STEP, Occurrence, StepBack

_DAY_IN_KEY = re.compile(r":(\d{4}-\d\d-\d\d)")


class Affected(NamedTuple):
    """A list for the notice that the clock has gone back."""

    text: str
    sources: Sequence[str]
    outside: bool
    needs_check: bool
    """The owner has to check these, so the notice goes out even after a warning of the leap."""


@dataclass(frozen=True)
class ClockRepair:
    """What a feature repairs after the clock was wrong. Times of past events are redated for it."""

    waits: Sequence[Column[Any]] = ()
    """Times before which a row is left alone. Looking at it too soon must do no harm."""
    keyed_by_day: Sequence[Column[datetime]] = ()
    """When a row was made whose `key` may name a day. Keys of days to come are freed."""
    keyed_by_time: Sequence[Column[datetime]] = ()
    """The time that a row's `key` stands for. Keys of times to come are freed."""
    reschedule: Callable[[Tx], None] = lambda tx: None
    """Has what recurs come next by the present time."""
    undo_leap: Callable[[Tx, Span, timedelta], Iterable[Affected] | None] = lambda *_: None
    """Takes back what was done in a span that lies ahead. Also takes the length of the leap."""
    undo_reschedule: Callable[[Tx, StepBack], None] = lambda tx, step: None
    """Called if schedules have followed a step back that turns out to be wrong."""
    occurrences: Callable[[Tx], Mapping[int, Occurrence]] = lambda tx: {}
    """Returns the next occurrence of each repeating commitment, by id, for `restore`."""
    restore: Callable[[Tx, Mapping[int, Occurrence]], None] = lambda tx, noted: None


_CORE = ClockRepair(
    waits=[tables.outbox.c.due_at, inbox.c.wait_until, runs.c.retry_at],
    keyed_by_day=[tables.jobs.c.created_at, tables.outbox.c.created_at, changes.c.at],
)


def _repairs(tx: Tx) -> list[ClockRepair]:
    return [_CORE, *(each.clock_repair for each in tx.features if each.clock_repair)]


def _keyed_tables(tx: Tx) -> list[Table]:
    return [at.table for each in _repairs(tx) for at in (*each.keyed_by_day, *each.keyed_by_time)]


def reschedule(tx: Tx) -> None:
    for each in _repairs(tx):
        each.reschedule(tx)


def end_waits(tx: Tx) -> None:
    for each in _repairs(tx):
        for column in each.waits:
            tx.change(column.table.update().where(column > tx.now).values({column.name: tx.now}))


def occurrences(tx: Tx) -> dict[int, Occurrence]:
    return {key: value for each in _repairs(tx) for key, value in each.occurrences(tx).items()}


def restore(tx: Tx, noted: Mapping[int, Occurrence]) -> None:
    for each in _repairs(tx):
        each.restore(tx, noted)


def undo_leap(tx: Tx, ahead: Span, length: timedelta) -> list[Affected]:
    """Take back what followed from a clock that was ahead, and return what to tell the owner."""
    affected = [item for each in _repairs(tx) for item in each.undo_leap(tx, ahead, length) or ()]
    made_ahead = within(tables.outbox.c.created_at, ahead)
    stamps.shift(tx, tables.outbox.c.expires_at, -length, made_ahead)
    latest = tx.now + OPEN_FOR
    too_late = within(approvals.c.expires_at, (latest, ahead[1] + OPEN_FOR))
    tx.change(approvals.update().where(too_late).values(expires_at=latest))
    stamps.move_back(tx, ahead, length)
    return affected


def undo_step_back(tx: Tx, step: StepBack, behind: Span) -> None:
    """Take back what followed from a clock that was behind."""
    if step.followed:
        _reclaim_keys(tx, step.number)
        restore(tx, step.occurrences)
        for each in _repairs(tx):
            each.undo_reschedule(tx, step)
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

    The keys that stop scheduled work from repeating get a suffix.
    """
    today = tx.local().date().isoformat()
    keys = set()
    for each in _repairs(tx):
        for column in each.keyed_by_time:
            keys.update(_keys_within(tx, column, ahead))
        for column in each.keyed_by_day:
            for key in _keys_within(tx, column, ahead):
                if (day := _DAY_IN_KEY.search(key)) and day[1] > today:
                    keys.add(key)
    for key in keys:
        if (job := tx.find(tables.jobs, key=key)) and job.state in jobs.UNFINISHED:
            jobs.give_back(tx, job, crashed=False)
            jobs.end(tx, job, jobs.JobState.SKIPPED, "stale")
        if tx.find(tables.outbox, key=key, kind=Kind.TIMED):
            outbox.withdraw(tx, key)
        for table in _keyed_tables(tx):
            tx.change(table.update().filter_by(key=key).values(key=key + _suffix(number)))


def _keys_within(tx: Tx, column: Column[datetime], span: Span) -> list[str]:
    return [row.key for row in tx.rows(select(column.table.c.key).where(within(column, span)))]


def _reclaim_keys(tx: Tx, number: int) -> None:
    """Undo `free_keys`, since that time had come after all."""
    suffix = _suffix(number)
    for table in _keyed_tables(tx):
        for row in tx.rows(select(table.c.id, table.c.key).where(table.c.key.endswith(suffix))):
            if not tx.find(table, key=(key := row.key.removesuffix(suffix))):
                tx.update(table, row.id, key=key)


def _suffix(number: int) -> str:
    return f":early{number}"
