"""Noticing that the clock has jumped, repairing what followed from it, and telling the owner."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import func, select

from bot.scheduler import clock_repair, stamps
from bot.scheduler.clock_repair import Affected
from config import tables
from config.core import Tx
from config.i18n import _, moment
from guard import audit, outbox, timekeeping
from guard.outcomes import OutboxState
from guard.payloads import Kind, Message
from guard.timekeeping import LONGEST_DOUBT, LONGEST_STEP, Gap, Record, StepBack

_RESOLUTION = timedelta(minutes=5)
_SLACK = timedelta(minutes=1)
_FAR = timedelta(days=60)
"""Too long for an ordinary suspend or downtime."""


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
    for key, occurrence in clock_repair.occurrences(tx).items():
        if occurrence.moved_from and occurrence.due_at <= tx.now:
            record.moves[key] = occurrence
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
    else:  # It may be wrong just now, as at a start, so schedules wait for the next check.
        record.behind = record.behind or StepBack(
            left_at=seen,
            number=record.steps_back,
            last_ids=stamps.last_ids(tx),
            occurrences=clock_repair.occurrences(tx),
        )
        record.behind.length += seen - tx.now
    clock_repair.end_waits(tx)


def _undo_leap(tx: Tx, record: Record, seen: datetime) -> None:
    step = seen - tx.now
    # Anything dated later still is from before an earlier step back.
    ahead = tx.now, seen + (_RESOLUTION if record.behind else LONGEST_STEP)
    clock_repair.free_keys(tx, ahead, record.steps_back)
    affected = clock_repair.undo_leap(tx, ahead, step)
    clock_repair.restore(tx, {key: was for key, was in record.moves.items() if was.due_at > tx.now})
    stamps.move_marks_back(tx, step)
    clock_repair.reschedule(tx)
    _shorten_gaps(record, step)
    was_warned = step > _FAR and _retract_warning(tx, record)
    if not was_warned or any(each.needs_check for each in affected):
        _tell_of_step_back(tx, seen, affected)


def _follow(tx: Tx, record: Record, behind: StepBack) -> None:
    """Have the schedules go by a clock that stays behind. History keeps its dates."""
    step, behind.followed = behind.length - behind.followed, behind.length
    if step <= _FAR:
        clock_repair.free_keys(tx, (tx.now, tx.now + step + _RESOLUTION), behind.number)
    stamps.move_marks_back(tx, step)
    clock_repair.reschedule(tx)
    record.notice = _tell_of_step_back(tx, tx.now + step)


def _came_back(tx: Tx, record: Record, behind: StepBack, seen: datetime) -> None:
    """Undo the repairs for a step back, since it was the step that was wrong."""
    span = behind.left_at - behind.length - _SLACK, seen + _RESOLUTION + _SLACK
    clock_repair.undo_step_back(tx, behind, span)
    if behind.followed:
        outbox.withdraw(tx, record.notice)
        record.notice = ""


def _shorten_gaps(record: Record, by: timedelta) -> None:
    """Take a step back off the gaps, beginning with the one nearest to it in length."""
    for gap in sorted(record.gaps, key=lambda gap: abs(gap.length - by)):
        undone = min(gap.length, by)
        gap.length, by = gap.length - undone, by - undone
    record.gaps = [gap for gap in record.gaps if gap.length > _RESOLUTION + _SLACK]


def _retract_warning(tx: Tx, record: Record) -> bool:
    """Withdraw or revise the warning about a leap. True if it had been delivered."""
    key, record.notice = record.notice, ""
    if not (key and (warning := tx.find(tables.outbox, key=key))):
        return False
    outbox.withdraw(tx, key)
    status = _("The clock has gone back to {now}.").format(now=moment(tx.local()))
    outbox.revise(tx, key, status, in_passing=True)
    return bool(warning.state == OutboxState.DELIVERED)


def _tell_of_step_back(tx: Tx, seen: datetime, affected: Sequence[Affected] = ()) -> str:
    text = _(
        "🕰 My clock has gone back from {before} to {now}. Reminders, routines, briefings and "
        "backups follow the new time."
    )
    return _tell(tx, text, seen, affected)


def _tell(
    tx: Tx, text: str, seen: datetime, affected: Sequence[Affected] = (), **values: object
) -> str:
    """Post a notice about the clock, and return its key."""
    lead = text.format(before=moment(tx.local(seen)), now=moment(tx.local()), **values)
    whole = "\n\n".join([lead, *(each.text for each in affected)])
    message = Message(text=whole, alone=True, outside=any(each.outside for each in affected))
    key, sources = f"clock:{tx.now.timestamp()}", [ref for each in affected for ref in each.sources]
    outbox.post(tx, key, Kind.RESULT, message, subject=key, sources=sources)
    return key
