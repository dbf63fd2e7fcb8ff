"""The one source of time."""

from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    @property
    def tick(self) -> float:
        """Real seconds between looks at what has become due."""

    def now(self) -> datetime: ...


class SystemClock:
    tick = 1.0

    def now(self) -> datetime:
        return datetime.now(UTC)
