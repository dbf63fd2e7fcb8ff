"""When briefings are due. A day has at most one of each slot, however often it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from bot.scheduler.schedule import wall_time
from config.core import Tx
from config.i18n import _
from config.tables import JobRow, outbox
from guard.outcomes import WAITING, OutboxState

BRIEFED_UNTIL = "briefed_until"
_EVENING_FROM = time(15)


class Slot(StrEnum):
    MORNING = "morning"
    EVENING = "evening"

    @property
    def label(self) -> str:
        return _("Morning briefing") if self is Slot.MORNING else _("Evening briefing")


@dataclass(frozen=True)
class Briefing:
    slot: Slot
    day: date
    due_at: datetime


def current_slot(tx: Tx) -> Slot:
    return Slot.MORNING if tx.local().time() < _EVENING_FROM else Slot.EVENING


def due_between(tx: Tx, after: datetime, until: datetime) -> Iterator[Briefing]:
    times = {Slot.MORNING: tx.settings.briefing_morning, Slot.EVENING: tx.settings.briefing_evening}
    day = tx.local(after).date()
    while day <= tx.local(until).date():
        for at, slot in sorted((at, slot) for slot, at in times.items() if at):
            due_at = wall_time(datetime.combine(day, at), tx.settings.timezone).astimezone(UTC)
            if after < due_at <= until:
                yield Briefing(slot, day, due_at)
        day += timedelta(days=1)


def upcoming(tx: Tx, after: datetime) -> Briefing | None:
    return next(due_between(tx, after, after + timedelta(days=2)), None)


def request(tx: Tx, briefing: Briefing, channel: str | None = None) -> JobRow:
    """Queue the briefing's job and return it. It goes stale once the next briefing is due."""
    later = due_between(tx, briefing.due_at, briefing.due_at + timedelta(days=3))
    others = (each for each in later if (each.slot, each.day) != (briefing.slot, briefing.day))
    stale_at = next((each.due_at for each in others), briefing.due_at + timedelta(days=1))
    job = jobs.add(
        tx,
        f"briefing:{briefing.slot}:{briefing.day}",
        "briefing",
        slot=briefing.slot,
        due_at=briefing.due_at.isoformat(),
        stale_at=stale_at.isoformat(),
        channel=channel,
    )
    if job.state == JobState.QUEUED and stale_at <= tx.now:
        jobs.end(tx, job, JobState.SKIPPED, "stale")
    return job


def request_now(tx: Tx, slot: Slot, channel: str | None = None) -> tuple[bool, str]:
    """Queue today's briefing. Return whether it is still to come, and what to tell the owner."""
    job = request(tx, Briefing(slot, tx.local().date(), tx.now), channel)
    message = tx.find(outbox, key=job.key)
    if not message or message.state in WAITING:
        return True, _("{briefing}: on its way.").format(briefing=slot.label)
    text = _("{briefing}: made today at {time}, but it did not reach you.")
    if message.state == OutboxState.DELIVERED:
        text = _("{briefing}: already sent today at {time}.")
    return False, text.format(briefing=slot.label, time=f"{tx.local(message.settled_at):%H:%M}")
