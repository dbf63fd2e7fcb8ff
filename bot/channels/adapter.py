"""The running side of a channel, and the loops that adapters share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from datetime import timedelta

from aiohttp import web

from bot.pipeline import queue
from bot.pipeline.attachments import Fetcher
from config.core import Core
from config.settings import Settings
from config.tables import attachments, runs
from guard.exits import Channel


@dataclass(frozen=True)
class Adapter:
    """What a channel's `connect(core, announce)` returns. `announce` prints to the console."""

    senders: Sequence[Channel]
    """One for each `ChannelSpec`, with its traits and fees. Only the dispatcher gets these."""
    routes: Sequence[web.RouteDef] = ()
    """They need the web login, except under `/webhooks/` and `/media/`."""
    poll: Callable[[], Awaitable[None]] | None = None
    """An endless loop that receives messages."""
    is_polling: Callable[[], bool] = lambda: True
    """False while that loop fails to reach the platform."""
    keep_connected: Callable[[], Awaitable[None]] | None = None
    """An endless loop that the senders need."""
    fetch: Fetcher | None = None
    """Downloads an attachment by its locator."""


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
    """Yield whenever the typing indicator has to be shown or renewed."""
    shown_for, shown_at = None, core.clock.now()
    async for alarm in core.watch(runs, attachments):
        await asyncio.sleep(core.clock.tick / 4)  # A quick answer needs none.
        alarm.rung.clear()  # What has changed meanwhile is read now.
        with core.read() as tx:
            work = queue.work_for(tx, channel)
        if work:
            alarm.set_next_tick()
        if work and (work != shown_for or abs(tx.now - shown_at) > lasts):
            shown_for, shown_at = work, tx.now
            yield
