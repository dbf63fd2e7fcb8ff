"""Tracks whether a loop is healthy, in monotonic time, since Ivy's clock can jump."""

import time

from config.clock import Clock

_MOST_FAILURES = 3
_LONGEST_SILENCE = 120  # An idle loop wakes once a minute.


class Pulse:
    def __init__(self, clock: Clock) -> None:
        self._calm_after = 1 + 4 * clock.tick  # A failed round is tried again on the next tick.
        self._failures = 0
        self._failed_at = 0.0
        self._beaten_at: float | None = None

    def beat(self) -> None:
        """Once a loop has called this, it has to go on doing so."""
        self._beaten_at = time.monotonic()

    def fail(self) -> None:
        self._failures = self._failures + 1 if self._has_just_failed() else 1
        self._failed_at = time.monotonic()

    @property
    def is_well(self) -> bool:
        silent = self._beaten_at and time.monotonic() - self._beaten_at > _LONGEST_SILENCE
        return not (silent or (self._failures >= _MOST_FAILURES and self._has_just_failed()))

    def _has_just_failed(self) -> bool:
        return time.monotonic() - self._failed_at < self._calm_after
