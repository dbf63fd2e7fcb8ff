"""The `ivy` command, except that SIGUSR1 puts its clock forward, to see what a limit held back."""

import runpy
import signal
from datetime import UTC, datetime, timedelta

from config.clock import SystemClock

LEAP = timedelta(minutes=10)  # A longer one is like downtime, in which a tap expires.

if __name__ == "__main__":
    leaps = []
    signal.signal(signal.SIGUSR1, lambda *_details: leaps.append(LEAP))
    SystemClock.now = lambda self: sum(leaps, datetime.now(UTC))
    runpy.run_module("bot.cli", run_name="__main__")
