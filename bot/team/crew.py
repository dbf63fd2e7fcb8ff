"""Workers for tasks run only while there are tasks, so an idle Ivy stays small."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from bot.agenda import jobs
from bot.agenda.jobs import Lane
from bot.team import house_rules
from config.core import Core
from config.tables import jobs as jobs_table

Worker = Callable[[Lane, int], Coroutine[Any, Any, None]]
"""Keeps the worker with this number running until it is cancelled."""


async def keep_staffed(core: Core, worker: Worker) -> None:
    crew: dict[int, asyncio.Task[None]] = {}
    told = None
    try:
        async for _change in core.watch(jobs_table):
            if core.settings is not told:
                house_rules.publish(core)
                told = core.settings
            with core.read() as tx:
                wanted = sum(jobs.lane(job) is Lane.TASKS for job in jobs.wanted_now(tx))
            for number in range(min(wanted, core.settings.task_workers)):
                if number not in crew or crew[number].done():
                    crew[number] = asyncio.create_task(worker(Lane.TASKS, number))
            if not wanted:
                await _dismiss(crew)
    finally:
        await _dismiss(crew)


async def _dismiss(crew: dict[int, asyncio.Task[None]]) -> None:
    for each in crew.values():
        each.cancel()
    await asyncio.gather(*crew.values(), return_exceptions=True)
    crew.clear()
