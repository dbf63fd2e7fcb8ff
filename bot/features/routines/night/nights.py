"""One night: its hours, what it has spent, and whether it has stopped."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel

from bot.features.routines.night import items
from bot.features.routines.night.items import ItemState
from bot.scheduler.schedule import wall_time
from config.core import Tx

_MARK = "night"


class StopReason(StrEnum):
    BLOCKED = "blocked"
    BUDGET = "budget"
    FAILURES = "failures"
    HOURS = "hours"
    OWNER = "owner"


@dataclass(frozen=True)
class NightSpan:
    day: date
    """On which it begins."""
    end: datetime


class Night(BaseModel):
    day: date | None = None
    spent: float = 0
    failures: int = 0
    """In a row."""
    stopped: bool = False


def latest_span(tx: Tx) -> NightSpan | None:
    """Return the night that is on, or else the last one."""
    if not (hours := tx.settings.night_hours):
        return None
    zone, day = tx.settings.timezone, tx.local().date()
    if tx.now < wall_time(datetime.combine(day, hours.start), zone):
        day -= timedelta(days=1)
    last_day = day + timedelta(days=hours.end < hours.start)
    return NightSpan(day, wall_time(datetime.combine(last_day, hours.end), zone))


def tonight(tx: Tx) -> date | None:
    """Return the day on which the present night began, or None outside its hours."""
    span = latest_span(tx)
    return span.day if span and tx.now < span.end else None


def recorded(tx: Tx) -> Night:
    return Night.model_validate_json(tx.mark(_MARK) or "{}")


def of_day(tx: Tx, day: date) -> Night:
    night = recorded(tx)
    return night if night.day == day else Night(day=day)


def save(tx: Tx, night: Night) -> None:
    tx.set_mark(_MARK, night.model_dump_json())


def stop(tx: Tx, night: Night, why: StopReason) -> None:
    night.stopped = True
    save(tx, night)
    for item in items.at(ItemState.WAITING, items.everything(tx)):
        items.change(tx, item, held_by=why, news=True)
