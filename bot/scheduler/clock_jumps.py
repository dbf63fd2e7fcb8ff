"""Noticing that the clock has jumped, having it made good, and telling the owner."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import func, select

from bot.features.reminders import reminders
from bot.scheduler import clock_repair, stamps
from config import tables
from config.core import Row, Tx
from config.i18n import _, moment, shortened
from guard import audit, outbox, timekeeping
from guard.outcomes import State
from guard.payloads import Kind, Message
from guard.timekeeping import LONGEST_DOUBT, LONGEST_STEP, Gap, Record, StepBack

_RESOLUTION = timedelta(minutes=5)
_SLACK = timedelta(minutes=1)
_FAR = timedelta(days=60)
"""Too long for an ordinary suspend or downtime."""
_MOST_LISTED = 10


def has_work(tx: Tx) -> bool:
    seen = timekeeping.load(tx).seen
    return not seen or abs(tx.now - seen) >= _RESOLUTION


def next_due(tx: Tx) -> datetime:
    return (timekeeping.load(tx).seen or tx.now) + _RESOLUTION


def carry_out(tx: Tx) -> None:
    record = timekeeping.load(tx)
    seen = record.seen or tx.value(select(func.max(tables.audit.c.at))) or tx.now
    if seen - tx.now >= _RESOLUTION:
        _went_back(tx, record, seen)
    else:
        _went_on(tx, record, seen)
    record.seen = tx.now
    timekeeping.save(tx, record)


def _went_on(tx: Tx, record: Record, seen: datetime) -> None:
    if behind := record.behind:
        if tx.now >= behind.left_at and tx.now - seen >= behind.length - _RESOLUTION:
            _came_back(tx, record, behind, seen)
            seen = behind.left_at
        elif behind.followed < behind.length:
            _follow(replace(tx, now=seen), record, behind)
        if tx.now >= behind.left_at:
            record.behind = None
    due = reminders.upcoming(tx, until=tx.now)
    record.moves |= clock_repair.occurrences_of(row for row in due if row.moved_from)
    step = tx.now - seen
    for gap in record.gaps:
        gap.age += min(step, LONGEST_STEP)
    record.gaps = [gap for gap in record.gaps if gap.may_be_undone]
    if step > _RESOLUTION + _SLACK:
        record.gaps.append(Gap(length=step))
    if step > _FAR:
        text = _(
            "🕰 My clock has jumped from {before} to {now}. If that is wrong, correct the time on "
            "my machine: whatever rings too early will ring again at its time. I wait {days} days "
            "before I erase anything because of the new date."
        )
        record.notice = _tell(tx, text, seen, days=LONGEST_DOUBT.days)


def _went_back(tx: Tx, record: Record, seen: datetime) -> None:
    record.steps_back += 1
    audit.record(tx, "clock", "clock_set_back", "ivy")
    if seen - tx.now <= sum((gap.length for gap in record.gaps), _SLACK):
        _undo_leap(tx, record, seen)
    else:  # It may be wrong just now, as at a start, so schedules wait for the next look.
        record.behind = record.behind or StepBack(
            left_at=seen,
            number=record.steps_back,
            last_ids=stamps.last_ids(tx),
            occurrences=clock_repair.occurrences_of(reminders.upcoming(tx)),
        )
        record.behind.length += seen - tx.now
    clock_repair.end_waits(tx)


def _undo_leap(tx: Tx, record: Record, seen: datetime) -> None:
    step = seen - tx.now
    # Anything dated later still is from before an earlier step back.
    ahead = tx.now, seen + (_RESOLUTION if record.behind else LONGEST_STEP)
    clock_repair.free_keys(tx, ahead, record.steps_back)
    early, doubtful = clock_repair.undo_leap(tx, ahead, step)
    clock_repair.restore(tx, {key: was for key, was in record.moves.items() if was.due_at > tx.now})
    stamps.move_marks_back(tx, step)
    clock_repair.reschedule(tx)
    _shorten_gaps(record, step)
    was_warned = step > _FAR and _retract_warning(tx, record)
    if doubtful or not was_warned:
        _tell_of_step_back(tx, seen, early, doubtful)


def _follow(tx: Tx, record: Record, behind: StepBack) -> None:
    """Have the schedules go by a clock that stays behind. History keeps its dates."""
    step, behind.followed = behind.length - behind.followed, behind.length
    if step <= _FAR:
        clock_repair.free_keys(tx, (tx.now, tx.now + step + _RESOLUTION), behind.number)
    stamps.move_marks_back(tx, step)
    clock_repair.reschedule(tx)
    record.notice = _tell_of_step_back(tx, tx.now + step, (), ())


def _came_back(tx: Tx, record: Record, behind: StepBack, seen: datetime) -> None:
    """It was the step back that was wrong."""
    span = behind.left_at - behind.length - _SLACK, seen + _RESOLUTION + _SLACK
    clock_repair.undo_step_back(tx, behind, span)
    if behind.followed:
        outbox.withdraw(tx, record.notice)
        record.notice = ""


def _shorten_gaps(record: Record, by: timedelta) -> None:
    """The gap that is most like the step back is the one that it undoes."""
    for gap in sorted(record.gaps, key=lambda gap: abs(gap.length - by)):
        undone = min(gap.length, by)
        gap.length, by = gap.length - undone, by - undone
    record.gaps = [gap for gap in record.gaps if gap.length > _RESOLUTION + _SLACK]


def _retract_warning(tx: Tx, record: Record) -> bool:
    """True if the owner has had the warning about the leap."""
    key, record.notice = record.notice, ""
    if not (key and (warning := tx.find(tables.outbox, key=key))):
        return False
    outbox.withdraw(tx, key)
    status = _("The clock has gone back to {now}.").format(now=moment(tx.local()))
    outbox.revise(tx, key, status, in_passing=True)
    return bool(warning.state == State.DELIVERED)


def _tell_of_step_back(
    tx: Tx, seen: datetime, early: Sequence[Row], doubtful: Sequence[Row]
) -> str:
    text = _(
        "🕰 My clock has gone back from {before} to {now}. Reminders, routines, briefings and "
        "backups follow the new time."
    )
    lists = (
        (_("These rang too early, and will ring again:"), early),
        (_("These were set while the clock was wrong, so check their times:"), doubtful),
    )
    return _tell(tx, text, seen, [(heading, rows) for heading, rows in lists if rows])


def _tell(
    tx: Tx,
    text: str,
    seen: datetime,
    lists: Sequence[tuple[str, Sequence[Row]]] = (),
    **values: object,
) -> str:
    blocks = [text.format(before=moment(tx.local(seen)), now=moment(tx.local()), **values)]
    for heading, rows in lists:
        lines = shortened([reminders.line(tx, row) for row in rows], _MOST_LISTED)
        blocks.append("\n".join([heading, *(f"- {line}" for line in lines)]))
    named = [row for _heading, rows in lists for row in rows]
    outside = any(row.outside for row in named)
    message = Message(text="\n\n".join(blocks), alone=True, outside=outside)
    key, sources = f"clock:{tx.now.timestamp()}", [f"commitment:{row.id}" for row in named]
    outbox.post(tx, key, Kind.RESULT, message, subject=key, sources=sources)
    return key
