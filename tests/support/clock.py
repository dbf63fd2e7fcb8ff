"""A running clock that tests can set, shared with the worker processes."""

import multiprocessing
import time
from datetime import UTC, datetime, timedelta

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.support.preload"])


class SettableClock:
    tick = 0.04

    def __init__(self, start):
        self._offset = FORKS.RawValue("d", 0)
        self.set(start)

    def now(self):
        return datetime.fromtimestamp(time.time() + self._offset.value, UTC)

    def set(self, moment):
        """An aware datetime, or its ISO form."""
        instant = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        self._offset.value = instant.timestamp() - time.time()

    def advance(self, **duration):
        self.set(self.now() + timedelta(**duration))
