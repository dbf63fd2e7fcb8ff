"""Letting time pass tick by tick, without the `settle` that wakes every loop."""

import asyncio

from sqlalchemy import event

from bot.channels.telegram.api import POLL_SECONDS
from tests.support.waiting import until


async def pass_seconds(clock, seconds):
    for _second in range(seconds):
        clock.advance(seconds=1)
        for _round in range(10):
            await asyncio.sleep(0)


async def statements(ivy, seconds):
    """Return all that SQLite executes meanwhile, including PRAGMA, BEGIN and COMMIT."""
    executed = []

    @event.listens_for(ivy.core.engine, "checkout")
    def trace(connection, _record, _proxy):
        connection.set_trace_callback(executed.append)

    ivy.core.close()  # So that no connection escapes the trace.
    for _poll in range(seconds // POLL_SECONDS):
        await pass_seconds(ivy.clock, POLL_SECONDS)
        polls = ivy.telegram.polls
        ivy.telegram.end_poll()
        await until(lambda: ivy.telegram.polls > polls, every=0.001)  # noqa: B023
    return executed[:]
