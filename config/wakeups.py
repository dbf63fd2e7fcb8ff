"""Waking background loops only when there may be work, so that idle time runs next to no SQL.

Every loop wakes within a tick of any commit or change of settings, and the scheduler commits every
five minutes. So a loop that forgets a table loses a tick, and one that forgets a time five minutes.
The exception is this process's commits to the tables of a plain turn: a loop has to name those,
unless it names none at all.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Table

from config.clock import Clock
from config.tables import audit, charges, inbox, messages, outbox, parts, runs, sources
from config.tables.search import passages

_AT_ONCE = datetime.min.replace(tzinfo=UTC)
_OF_A_TURN = {inbox, runs, messages, charges, outbox, parts, sources, audit, passages}


@dataclass(eq=False)
class Alarm:
    """Lets a loop set when it wakes next. It is cleared each time that the loop wakes."""

    tables: Collection[Table]
    any_commit: bool
    at: datetime | None = None
    at_next_minute: bool = False
    rung: asyncio.Event = field(default_factory=asyncio.Event)

    def set(self, at: datetime | None) -> None:
        """Wake at the first tick from this time on, unless an earlier time is set."""
        self.at = min(filter(None, (self.at, at)), default=None)

    def set_next_tick(self) -> None:
        self.at = _AT_ONCE

    def set_next_minute(self) -> None:
        """Wake when the clock shows another minute, also if it was set back."""
        self.at_next_minute = True


class Wakeups:
    def __init__(self, clock: Clock, version: Callable[[], object]) -> None:
        """`version` returns a value that differs after each commit by another process."""
        self._clock, self._version = clock, version
        self._alarms: set[Alarm] = set()
        self._ticking: asyncio.Task[None] | None = None
        self._seen: object = None
        self._has_commits = self._all_are_due = False

    async def watch(self, tables: Collection[Table], any_commit: bool) -> AsyncIterator[Alarm]:
        self._alarms.add(alarm := Alarm(tables, any_commit))
        if not self._ticking or self._ticking.done():
            self._ticking = asyncio.create_task(self._keep_ticking(_minute(self._clock.now())))
        try:
            while True:
                alarm.rung.clear()
                alarm.at, alarm.at_next_minute = None, False
                yield alarm
                await asyncio.sleep(0)
                await alarm.rung.wait()
        finally:
            self._alarms.remove(alarm)
            if not self._alarms and self._ticking:
                self._ticking.cancel()
                self._ticking = None

    def wake_all(self) -> None:
        for alarm in self._alarms:
            alarm.rung.set()

    def wake_all_next_tick(self) -> None:
        self._all_are_due = True

    def note_commit(self, touched: set[object], *, quietly: bool) -> None:
        """Wake the loops that name one of these tables. The next tick wakes the others."""
        for alarm in self._alarms:
            news = touched - _OF_A_TURN if alarm.tables else touched
            if not touched.isdisjoint(alarm.tables):
                alarm.rung.set()
            elif alarm.any_commit and not quietly and news:
                alarm.set_next_tick()

    def check_for_commits(self) -> None:
        """Have all loops woken for the commits since the last check."""
        before, self._seen = self._seen, self._version()
        self._has_commits |= self._seen != before

    def ignore_one_commit(self) -> None:
        """Wake nobody for one commit since the last check, where the version counts them."""
        if isinstance(self._seen, int):
            self._seen += 1

    async def _keep_ticking(self, minute: datetime) -> None:
        while True:
            await self._clock.next_tick(asyncio.Event())
            now = self._clock.now()
            is_new_minute = minute != (minute := _minute(now))
            self.check_for_commits()
            for alarm in self._alarms:
                is_due = (alarm.at and alarm.at <= now) or (is_new_minute and alarm.at_next_minute)
                if is_due or self._all_are_due or (self._has_commits and alarm.any_commit):
                    alarm.rung.set()
            self._has_commits = self._all_are_due = False


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)
