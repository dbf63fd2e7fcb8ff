"""The one source of time."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    @property
    def tick(self) -> float:
        """Real seconds between looks at what has become due."""

    def now(self) -> datetime: ...

    async def next_tick(self, or_sooner: asyncio.Event) -> None: ...


class SystemClock:
    tick = 1.0

    def now(self) -> datetime:
        return datetime.now(UTC)

    async def next_tick(self, or_sooner: asyncio.Event) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self.tick):
                await or_sooner.wait()
