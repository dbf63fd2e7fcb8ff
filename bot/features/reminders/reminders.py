"""Stored reminders. Every confirmation is written from the row, never from what was asked for."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import bindparam, func, select

from bot.scheduler.rule_wording import describe
from bot.scheduler.schedule import Once, Recurring, Schedule, backdated, latest_until, next_after
from config.core import Tx
from config.errors import UserError
from config.i18n import _, moment
from config.tables import CommitmentRow, commitments
from guard import audit, outbox
from guard.payloads import Button, Kind, Message
from guard.text import literal

MOST_REMINDERS = 500
LONGEST_TEXT = 2000
_KEPT_FOR_UNDO = ("text", "outside", "wall_time", "rule", "zone", "due_at", "moved_from", "state")


class ReminderState(StrEnum):
    SCHEDULED = "scheduled"
    FIRED = "fired"
    CANCELLED = "cancelled"


_ALL, _END_OF_TIME = 10 * MOST_REMINDERS, datetime.max.replace(tzinfo=UTC)
_UPCOMING = (
    select(commitments)
    .where(
        commitments.c.state == ReminderState.SCHEDULED, commitments.c.due_at <= bindparam("until")
    )
    .order_by(commitments.c.due_at, commitments.c.id)
    .limit(bindparam("most"))
)


def create(
    tx: Tx, key: str, text: str, schedule: Schedule, *, source: str, outside: bool = False
) -> CommitmentRow:
    count = select(func.count()).where(commitments.c.state == ReminderState.SCHEDULED)
    if tx.value(count) >= MOST_REMINDERS:
        raise UserError(
            _("There are {count} reminders already, the most I keep. Cancel one first.").format(
                count=MOST_REMINDERS
            )
        )
    reminder_id = tx.insert(
        commitments,
        key=key,
        kind="reminder",
        text=_checked(text),
        outside=outside,
        state=ReminderState.SCHEDULED,
        created_at=tx.now,
        **_timing(tx, schedule),
    )
    tx.derive(f"commitment:{reminder_id}", source)
    audit.record(tx, source, "reminder_set", f"commitment:{reminder_id}")
    return tx.get(commitments, reminder_id)


def change(
    tx: Tx,
    reminder: CommitmentRow,
    text: str | None,
    schedule: Schedule | None,
    *,
    source: str,
    outside: bool = False,
) -> CommitmentRow:
    if not schedule and reminder.state != ReminderState.SCHEDULED:
        raise UserError(_("That reminder is no longer coming up. Give it a new time."))
    values = {"text": _checked(text), "outside": outside} if text else {}
    timing = _timing(tx, schedule) if schedule else {}
    if isinstance(schedule, Once) and reminder.state == ReminderState.SCHEDULED:
        if reminder.rule:  # A single time moves the next occurrence; the series goes on.
            timing = {"due_at": schedule.at}
        timing["moved_from"] = reminder.moved_from or reminder.due_at
    tx.derive(f"commitment:{reminder.id}", source)
    return _amend(
        tx, reminder, source, "changed", state=ReminderState.SCHEDULED, **values, **timing
    )


def cancel(tx: Tx, reminder: CommitmentRow, *, source: str) -> CommitmentRow:
    if reminder.state != ReminderState.SCHEDULED:
        raise UserError(_("That reminder is no longer coming up, so there is nothing to cancel."))
    return _amend(tx, reminder, source, "cancelled", state=ReminderState.CANCELLED)


def undo(tx: Tx, reminder: CommitmentRow, version: int) -> CommitmentRow | None:
    """Take back the change that made `version`, unless something has happened since."""
    if reminder.version != version or reminder.state == ReminderState.FIRED:
        return None
    before = dict(reminder.previous or {"state": ReminderState.CANCELLED})
    for name in ("wall_time", "due_at", "moved_from"):
        if before.get(name):
            before[name] = datetime.fromisoformat(before[name])
    if (rule := before.get("rule")) and before["due_at"] <= tx.now:
        before |= _timing(tx, Recurring(rule))
    return _amend(tx, reminder, "owner", "undone", **before)


def by_id(tx: Tx, reminder_id: int) -> CommitmentRow:
    if reminder := tx.find(commitments, id=reminder_id):
        return reminder
    raise UserError(_("There is no reminder {id}. /reminders lists them.").format(id=reminder_id))


def upcoming(
    tx: Tx, *, until: datetime | None = None, limit: int | None = None
) -> Sequence[CommitmentRow]:
    return tx.rows(_UPCOMING, until=until or _END_OF_TIME, most=limit or _ALL)


def due(tx: Tx) -> Sequence[CommitmentRow]:
    return upcoming(tx, until=tx.now)


def next_due(tx: Tx) -> datetime | None:
    return next((row.due_at for row in upcoming(tx, limit=1)), None)


def when(tx: Tx, reminder: CommitmentRow) -> str:
    due = moment(tx.local(reminder.due_at))
    if not reminder.rule:
        return due
    goes_on = following(tx, reminder, reminder.due_at)
    text = _("{rule}, next on {when}") if goes_on else _("{rule}, for the last time on {when}")
    return text.format(rule=describe(Recurring(reminder.rule)), when=due)


def following(tx: Tx, reminder: CommitmentRow, after: datetime) -> datetime | None:
    """Return the occurrence after the next one and after `after`, if there is one."""
    if not reminder.rule:
        return None
    after = max(after, reminder.moved_from or after)
    return next_after(Recurring(reminder.rule), after, tx.settings.timezone)


def advance(tx: Tx, reminder: CommitmentRow) -> datetime | None:
    """Move a due reminder to its next occurrence and return that, or mark it as fired."""
    if due_at := following(tx, reminder, tx.now):
        zone = tx.settings.timezone.key
        tx.update(commitments, reminder.id, due_at=due_at, moved_from=None, zone=zone)
    else:
        last = last_due(tx, reminder)
        tx.update(commitments, reminder.id, state=ReminderState.FIRED, due_at=last, moved_from=None)
    return due_at


def last_due(tx: Tx, reminder: CommitmentRow) -> datetime:
    """Return the latest of the occurrences that are due."""
    due_at: datetime = reminder.due_at
    latest = reminder.rule and latest_until(Recurring(reminder.rule), tx.now, tx.settings.timezone)
    return max(due_at, latest or due_at)


def line(tx: Tx, reminder: CommitmentRow) -> str:
    return f"#{reminder.id} {literal(reminder.text)} – {when(tx, reminder)}"


def confirm(
    tx: Tx,
    key: str,
    reminder: CommitmentRow,
    channel: str | None,
    *,
    recorded: bool,
    asked_at: datetime | None = None,
) -> None:
    """Tell the owner how the reminder stands now, with a button that takes the change back.

    Without a channel it is a result of background work, which no conversation holds yet.
    `asked_at` is when the owner named its time, if they have just done so.
    """
    if reminder.state == ReminderState.CANCELLED:
        text = _("Reminder cancelled: **{text}** – {when}")
    elif reminder.version > 1:
        text = _("⏰ Reminder changed: **{text}** – {when}")
    else:
        text = _("⏰ Reminder set: **{text}** – {when}")
    text = text.format(text=literal(reminder.text), when=when(tx, reminder))
    if asked_at and (passed := _passed_since(tx, reminder, asked_at)):
        late = _("I got to your message late, and {when} has passed meanwhile.")
        text += f"\n{late.format(when=moment(tx.local(passed)))}"
    subject = f"undo:{reminder.id}:{reminder.version}"
    message = Message(
        text=text,
        buttons=(Button(label=_("Undo"), data=subject),),
        recorded=recorded and channel is not None,
        alone=channel is None,
        outside=reminder.outside,
    )
    sources = [f"commitment:{reminder.id}"]
    kind = Kind.REPLY if channel else Kind.RESULT
    outbox.post(tx, key, kind, message, channel=channel, subject=subject, sources=sources)


def _passed_since(tx: Tx, reminder: CommitmentRow, asked_at: datetime) -> datetime | None:
    """Return the first time that the owner meant, if that is already over."""
    first: datetime = reminder.due_at
    if not reminder.moved_from:
        first = following(tx, reminder, asked_at) or first
    return first if first <= tx.now and reminder.state == ReminderState.SCHEDULED else None


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= LONGEST_TEXT:
        raise UserError(
            _("A reminder needs a text of 1 to {count} characters.").format(count=LONGEST_TEXT)
        )
    return text.strip()


def _timing(tx: Tx, schedule: Schedule) -> dict[str, Any]:
    zone = tx.settings.timezone
    timing: dict[str, Any] = {"wall_time": None, "rule": None, "moved_from": None, "zone": zone.key}
    if isinstance(schedule, Once):
        wall = tx.local(schedule.at).replace(tzinfo=None)
        return timing | {"wall_time": wall, "due_at": schedule.at}
    # A series that has ended meanwhile fires late, as a single reminder does.
    due_at = next_after(schedule, tx.now, zone) or latest_until(schedule, tx.now, zone)
    return timing | {"rule": backdated(schedule, tx.now, zone).rule, "due_at": due_at}


def _amend(tx: Tx, reminder: CommitmentRow, actor: str, event: str, **values: Any) -> CommitmentRow:
    previous = {
        name: value.isoformat() if isinstance(value := getattr(reminder, name), datetime) else value
        for name in _KEPT_FOR_UNDO
    }
    tx.update(commitments, reminder.id, version=reminder.version + 1, previous=previous, **values)
    audit.record(tx, actor, f"reminder_{event}", f"commitment:{reminder.id}")
    return tx.get(commitments, reminder.id)
