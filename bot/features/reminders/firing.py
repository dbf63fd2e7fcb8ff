"""Firing a reminder when it is due, and ticking off or snoozing that firing. It needs no model."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, select

from bot.features.reminders import reminders
from bot.features.reminders.reminders import ReminderState
from bot.scheduler.schedule import Once, Recurring, Schedule, next_after, wall_time
from config.core import AnyRow, Tx
from config.i18n import _, moment
from config.refs import parse_ref
from config.tables import CommitmentRow, FiringRow, commitments, firings
from guard import outbox
from guard.payloads import Button, Kind, Message
from guard.text import literal

SNOOZE_MINUTES = {"snooze15": 15, "snooze60": 60}
_SNOOZE_OF = "snooze:"


def fire(tx: Tx, reminder: CommitmentRow) -> None:
    """Post the reminder. Of several missed occurrences only the latest is sent."""
    due_at, following = reminders.last_due(tx, reminder), reminders.advance(tx, reminder)
    firing_id = tx.insert(firings, commitment_id=reminder.id, due_at=due_at, state="open")
    subject = f"firing:{firing_id}"
    message = Message(
        text="⏰ " + "\n".join(map(literal, reminder.text.splitlines())),
        buttons=_buttons(subject),
        due_at=due_at,
        outside=reminder.outside,
    )
    outbox.post(
        tx,
        f"reminder:{firing_id}",
        Kind.TIMED,
        message,
        subject=subject,
        sources=[f"commitment:{reminder.id}"],
        expires_at=following,
    )


def _buttons(subject: str) -> tuple[Button, ...]:
    labels = {"done": _("Done"), "snooze15": _("Snooze 15 min"), "snooze60": _("Snooze 1 h")}
    return tuple(Button(label=text, data=f"{subject}:{key}") for key, text in labels.items())


def tap(tx: Tx, firing_id: int, choice: str) -> bool:
    """Tick off or snooze a firing. False if it was answered before."""
    firing = tx.find(firings, id=firing_id, state="open")
    if not firing:
        return False
    if minutes := SNOOZE_MINUTES.get(choice):
        later = Once(tx.now + timedelta(minutes=minutes))
        snooze(tx, firing, None, later, source=f"commitment:{firing.commitment_id}")
    else:
        _settle(tx, firing, "done", _("✓ Done."))
    return True


def snooze(
    tx: Tx,
    firing: FiringRow,
    text: str | None,
    until: Schedule,
    *,
    source: str,
    outside: bool = False,
) -> CommitmentRow:
    """Set or move the firing's snooze, which is a single reminder, and return it."""
    again, rung = snooze_of(tx, firing), tx.get(commitments, firing.commitment_id)
    if not text:
        worded = again if again and again.state == ReminderState.SCHEDULED else rung
        text, outside = worded.text, worded.outside
    if again:
        again = reminders.change(tx, again, text, until, source=source, outside=outside)
    else:
        key = f"{_SNOOZE_OF}{firing.id}"
        again = reminders.create(tx, key, text, until, source=source, outside=outside)
        tx.derive(f"commitment:{again.id}", f"commitment:{rung.id}")
    show_snooze(tx, again)
    return again


def snooze_of(tx: Tx, firing: FiringRow) -> CommitmentRow | None:
    return tx.find(commitments, key=f"{_SNOOZE_OF}{firing.id}")


def is_snooze(reminder: CommitmentRow) -> bool:
    return bool(reminder.key.startswith(_SNOOZE_OF))


def snoozed_by(tx: Tx, reminder: CommitmentRow) -> FiringRow | None:
    """Return the firing whose snooze this reminder is, if it is one."""
    if not is_snooze(reminder):
        return None
    return tx.find(firings, id=parse_ref(reminder.key).id)


def show_snooze(tx: Tx, reminder: CommitmentRow) -> None:
    """If `reminder` is a snooze, show its state under the message that was snoozed."""
    if not (firing := snoozed_by(tx, reminder)):
        return
    if reminder.state == ReminderState.CANCELLED:
        outbox.revise(tx, f"firing:{firing.id}", _("Snooze cancelled."), in_passing=True)
    else:
        status = _("Snoozed until {when}.").format(when=moment(tx.local(reminder.due_at)))
        _settle(tx, firing, "snoozed", status)


def reopen(tx: Tx, firing: FiringRow) -> None:
    subject = f"firing:{firing.id}"
    tx.update(firings, firing.id, state="open", settled_at=None)
    outbox.revise(tx, subject, "", _buttons(subject), in_passing=True)


def _settle(tx: Tx, firing: FiringRow, state: str, status: str) -> None:
    tx.update(firings, firing.id, state=state, settled_at=tx.now)
    outbox.revise(tx, f"firing:{firing.id}", status)


def fired(tx: Tx, *conditions: ColumnElement[bool]) -> Sequence[AnyRow]:
    """Return the matching firings, each with its reminder's text."""
    query = select(firings, commitments.c.text, commitments.c.outside).join(commitments)
    return tx.rows(query.where(*conditions).order_by(firings.c.due_at))


def in_other_zones(tx: Tx) -> Sequence[CommitmentRow]:
    return tx.rows(
        select(commitments).where(
            commitments.c.state == ReminderState.SCHEDULED,
            commitments.c.rule.is_not(None),
            commitments.c.zone != tx.settings.timezone.key,
        )
    )


def move_to_new_zone(tx: Tx, reminder: CommitmentRow) -> None:
    """Move a recurring reminder to the owner's new zone, neither losing nor doubling a day's."""
    assert reminder.rule
    zone, schedule = tx.settings.timezone, Recurring(reminder.rule)

    def same_local_time(instant: datetime) -> datetime:
        return wall_time(instant.astimezone(ZoneInfo(reminder.zone)).replace(tzinfo=None), zone)

    due_at, moved_from = reminder.due_at, reminder.moved_from
    if not (schedule.zone or schedule.goes_round_the_clock):
        due_at, moved_from = same_local_time(due_at), moved_from and same_local_time(moved_from)
    elif not (schedule.zone or moved_from):
        due_at = next_after(schedule, tx.now, zone) or due_at
    tx.update(commitments, reminder.id, due_at=due_at, moved_from=moved_from, zone=zone.key)
