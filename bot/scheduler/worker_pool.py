"""Workers run only while there are jobs, so an idle Ivy stays small."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any

from bot.scheduler import jobs
from bot.scheduler.job_type import Lane
from config.core import Core
from config.tables import jobs as jobs_table

Worker = Callable[[Lane, int], Coroutine[Any, Any, None]]
"""Keeps the worker with this number running until it is cancelled."""

SECONDS_FOR_MORE_CHORES = 20  # One often leads to the next.


async def keep_one_for_chores(core: Core, worker: Worker) -> None:
    crew: dict[int, asyncio.Task[None]] = {}
    needed_at = -math.inf
    try:
        async for _change in core.watch(jobs_table):
            with core.read() as tx:
                needed = any(jobs.lane(tx, job) is Lane.CHORES for job in jobs.wanted_now(tx))
            if needed:
                needed_at = time.monotonic()
                _hire(crew, worker, Lane.CHORES, 1)
            elif time.monotonic() - needed_at > SECONDS_FOR_MORE_CHORES:
                await _dismiss(crew)
    finally:
        await _dismiss(crew)


async def keep_staffed(core: Core, worker: Worker) -> None:
    crew: dict[int, asyncio.Task[None]] = {}
    try:
        async for _change in core.watch(jobs_table):
            with core.read() as tx:
                wanted = sum(jobs.lane(tx, job) is Lane.TASKS for job in jobs.wanted_now(tx))
            _hire(crew, worker, Lane.TASKS, min(wanted, core.settings.task_workers))
            if not wanted:
                await _dismiss(crew)
    finally:
        await _dismiss(crew)


def _hire(crew: dict[int, asyncio.Task[None]], worker: Worker, lane: Lane, size: int) -> None:
    for number in range(size):
        if number not in crew or crew[number].done():
            crew[number] = asyncio.create_task(worker(lane, number))


async def _dismiss(crew: dict[int, asyncio.Task[None]]) -> None:
    for each in crew.values():
        each.cancel()
    await asyncio.gather(*crew.values(), return_exceptions=True)
    crew.clear()
