"""What the phone channels share while they are connected."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from datetime import timedelta

from bot.pipeline import queue
from config.core import Core
from config.settings import Settings
from config.tables import attachments, runs


async def until_changed(
    core: Core,
    connection: Callable[[Settings], object],
    settings: Settings,
    *work: Coroutine[None, None, None],
) -> None:
    """Do `work` for as long as the settings that make up a connection stay the same."""
    before = connection(settings)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(each) for each in work]
        async for _tick in core.ticks():
            if connection(core.settings) != before:
                break
        for task in tasks:
            task.cancel()


async def typing_due(core: Core, channel: str, lasts: timedelta) -> AsyncIterator[None]:
    """Yields whenever the typing indicator has to be shown or renewed."""
    shown_for, shown_at = None, core.clock.now()
    async for alarm in core.watch(runs, attachments):
        await asyncio.sleep(core.clock.tick / 4)  # A quick answer needs none.
        with core.read() as tx:
            work = queue.work_for(tx, channel)
        if work:
            alarm.set_next_tick()
        if work and (work != shown_for or abs(tx.now - shown_at) > lasts):
            shown_for, shown_at = work, tx.now
            yield
