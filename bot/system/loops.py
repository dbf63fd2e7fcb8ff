"""Keeping an endless loop running."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from config.core import Core
from guard.pulse import Pulse

log = logging.getLogger(__name__)

Loop = Callable[[], Awaitable[None]]


@asynccontextmanager
async def supervised(core: Core, run: Loop, pulse: Pulse | None = None) -> AsyncIterator[None]:
    """Run a loop in the background, and restart it when it ends. Its state is all in SQL."""

    async def keep_going() -> None:
        while not stopping:  # A write that fails on the way out swallows the cancellation.
            try:
                await run()
            except Exception:
                log.exception("a loop broke off and starts again")
                if pulse:
                    pulse.fail()
            await asyncio.sleep(core.clock.tick)

    stopping = False
    task = asyncio.create_task(keep_going())
    try:
        yield
    finally:
        stopping = True
        task.cancel()
        await asyncio.wait([task])
