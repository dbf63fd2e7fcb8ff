"""Recurring work as features declare it, and the ways to say how often it is due."""

from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from bot.scheduler.schedule import wall_time
from config.core import Core, Tx
from config.tables.base import R
from guard import isolation

Period = Callable[[Tx], Hashable]
"""Returns a value that changes whenever a duty is due again, or None while it is not to run."""


@dataclass(frozen=True)
class Duty:
    """Recurring work that calls no model. What needs one is queued as a job."""

    has_work: Callable[[Tx], object] = lambda tx: True
    """Asked in a reading transaction first, so that idle time takes no write lock."""
    carry_out: Callable[[Tx], None] | None = None
    """Runs in one writing transaction."""
    _: KW_ONLY
    in_background: Callable[[Core], Awaitable[bool | None]] | None = None
    """Slow work, in place of `carry_out`. If it raises or returns False, it is retried hourly."""
    when: Period | None = None
    """Limits the duty to one check per period and start. Without it, every round checks it.

    A check that raises is repeated after an hour, or in the next period if that comes first.
    """
    mark: str | None = None
    """Limits it to once a day, across restarts. It stores the day of a `daily`, or else today."""
    next_due: Callable[[Tx], datetime | None] | None = None
    """When it next has work. Needed only to be more punctual than the next full minute."""
    while_paused: bool = False
    urgent: bool = False
    """While the disk is full, its work may use the space that is kept in reserve."""

    @property
    def module(self) -> str:
        """Names the duty in the log and in alerts."""
        return (self.in_background or self.has_work).__module__


@dataclass(frozen=True)
class CatchUp:
    """A timetable of which every time counts, also those in downtime or in a pause."""

    due_between: Callable[[Tx, datetime, datetime], Iterable[Any]]
    """Returns what is due after the first time, up to and including the second."""
    carry_out: Callable[[Tx, Any], object]
    mark: str
    """Stores the time up to which all is carried out."""


def for_each(
    find: Callable[[Tx], Sequence[R]], act: Callable[[Tx, R], None]
) -> Callable[[Tx], None]:
    """Return a `carry_out` that acts on each row found. A broken row does not stop the rest."""

    def carry_out(tx: Tx) -> None:
        for row in find(tx):
            with isolation.isolated(tx, act.__module__):
                act(tx, row)

    return carry_out


def every(*, minutes: float) -> Period:
    return lambda tx: tx.now.timestamp() // (60 * minutes)


def heartbeat(*, offset: float) -> Period:
    """Every IVY_HEARTBEAT minutes. `offset`, a fraction of that, keeps such duties apart."""

    def period(tx: Tx) -> float | None:
        minutes = tx.settings.heartbeat
        return (tx.now.timestamp() / (60 * minutes) - offset) // 1 if minutes else None

    return period


def daily(at: time) -> Period:
    """Once a day, from this time in the owner's zone."""
    return lambda tx: latest_day(tx, at)


def latest_day(tx: Tx, at: time) -> date:
    """Return the last day on which the owner's clock has reached `at`."""
    today = tx.local().date()
    has_come = wall_time(datetime.combine(today, at), tx.settings.timezone) <= tx.now
    return today if has_come else today - timedelta(days=1)
