"""A duty that raises is tried again, but not in every round."""

from datetime import time

import pytest

from bot.scheduler.duty import Duty, daily, every
from bot.scheduler.scheduler import Scheduler


@pytest.mark.parametrize("step", ["has_work", "carry_out"])
@pytest.mark.parametrize(
    ("when", "tried_at"),
    [(daily(time(3)), [0, 60, 120]), (every(minutes=30), [0, 30, 60, 90, 120, 150, 180])],
)
async def test_a_failed_duty_is_retried_hourly_or_in_its_next_period(core, step, when, tried_at):
    tries = []

    def fail_twice(_tx):
        tries.append(minute)
        if len(tries) <= 2:
            raise ValueError("broken")

    scheduler = Scheduler(core, [Duty(**{step: fail_twice}, when=when)])
    for minute in range(0, 190, 10):  # noqa: B007
        scheduler.run_round()
        scheduler.run_round()
        core.clock.advance(minutes=10)

    assert tries == tried_at
