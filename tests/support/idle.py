"""Letting time pass tick by tick, without the `settle` that wakes every loop."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

from sqlalchemy import Pool, event

from bot.channels.telegram.api import POLL_SECONDS
from tests.support.waiting import until


async def pass_seconds(clock, seconds):
    for _second in range(seconds):
        clock.advance(seconds=1)
        for _round in range(10):
            await asyncio.sleep(0)


@contextmanager
def traced(core):
    """Collects all that SQLite executes in this process, including PRAGMA, BEGIN and COMMIT."""
    executed = []

    def trace(connection, _record, _proxy):
        connection.set_trace_callback(executed.append)

    event.listen(Pool, "checkout", trace)
    core.close()  # So that no connection escapes the trace.
    try:
        yield executed
    finally:
        event.remove(Pool, "checkout", trace)


async def statements(ivy, seconds):
    """Return what is executed in so many ticks. The clock waits for each job, which takes few."""
    unfinished = "SELECT id FROM jobs WHERE ended_at IS NULL"
    with (
        closing(sqlite3.connect(ivy.core.engine.url.database)) as untraced,
        traced(ivy.core) as executed,
    ):
        for second in range(1, seconds + 1):
            await pass_seconds(ivy.clock, 1)
            await until(lambda: not untraced.execute(unfinished).fetchall())
            if second % POLL_SECONDS == 0:
                polls = ivy.telegram.polls
                ivy.telegram.end_poll()
                await until(lambda: ivy.telegram.polls > polls, every=0.001)  # noqa: B023
        return executed[:]
