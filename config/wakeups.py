"""Waking background loops only when there may be work, so that idle time runs next to no SQL.

Every loop wakes within a tick of any commit or change of settings, and at each full minute. So a
loop that forgets to name a table loses a tick, and one that forgets a time loses a minute at most.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Table

from config.clock import Clock

_IDLE_TICKS_PER_CHECK = 3
_AT_ONCE = datetime.min.replace(tzinfo=UTC)


@dataclass(eq=False)
class Alarm:
    """A loop's say in when it wakes next. Each time that it wakes, the alarm is cleared."""

    tables: Collection[Table]
    at: datetime | None = None
    rung: asyncio.Event = field(default_factory=asyncio.Event)

    def set(self, at: datetime | None) -> None:
        """Wake at the first tick from this time on, unless an earlier time is set."""
        self.at = min(filter(None, (self.at, at)), default=None)

    def set_next_tick(self) -> None:
        self.at = _AT_ONCE


class Wakeups:
    def __init__(self, clock: Clock, version: Callable[[], object]) -> None:
        """`version` returns a value that differs after each commit, by whichever process."""
        self._clock, self._version = clock, version
        self._alarms: set[Alarm] = set()
        self._ticking: asyncio.Task[None] | None = None
        self._seen: object = None
        self._ticks_to_check = 0
        self._all_are_due = False

    async def watch(self, tables: Collection[Table]) -> AsyncIterator[Alarm]:
        self._alarms.add(alarm := Alarm(tables))
        if not self._ticking or self._ticking.done():
            self._ticking = asyncio.create_task(self._keep_ticking(_minute(self._clock.now())))
        try:
            while True:
                alarm.rung.clear()
                alarm.at = None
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

    def note_commit(self, touched: set[object]) -> None:
        """Wake the loops that name one of these tables, and the others on the next tick."""
        self._ticks_to_check = 0
        for alarm in self._alarms:
            if not touched.isdisjoint(alarm.tables):
                alarm.rung.set()

    def check_for_commits(self, *, ignore: bool = False) -> None:
        """Have all loops woken for the commits since the last check, or `ignore` those."""
        before, self._seen = self._seen, self._version()
        self._all_are_due |= self._seen != before and not ignore
        self._ticks_to_check = _IDLE_TICKS_PER_CHECK

    async def _keep_ticking(self, minute: datetime) -> None:
        while True:
            await self._clock.next_tick(asyncio.Event())
            now = self._clock.now()
            self._all_are_due |= minute != (minute := _minute(now))
            due = [alarm for alarm in self._alarms if alarm.at and alarm.at <= now]
            self._ticks_to_check -= 1
            if due or self._all_are_due or self._ticks_to_check <= 0:
                self.check_for_commits()
            for alarm in self._alarms if self._all_are_due else due:
                alarm.rung.set()
            self._all_are_due = False


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)
