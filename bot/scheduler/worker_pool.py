"""Getting jobs to workers, which run only while there are jobs, so that an idle Ivy stays small."""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any

from redis import Redis
from redis.exceptions import RedisError

from bot.scheduler import jobs
from bot.scheduler.job_type import Lane
from bot.system.children import Child, SharedChild
from config.core import Core
from config.tables import JobRow
from config.tables import jobs as jobs_table
from guard import isolation

log = logging.getLogger(__name__)

Worker = Callable[[Lane, int], Coroutine[Any, Any, None]]
"""Keeps the worker with this number running until it is cancelled."""

_SHORT_WORKER_WAITS = timedelta(seconds=20)  # One short job often leads to the next.


def local_workers(core: Core) -> Worker:
    """Return workers that are forks of one process, which runs while any of them is wanted."""
    command = [sys.executable, "-P", "-m", "workers", *Lane]
    pool = SharedChild(Child(core.home, "worker-pool", command, {"IVY_HOME": str(core.home.path)}))
    return lambda lane, number: pool.keep_running()


async def keep_workers(core: Core, worker: Worker, lane: Lane) -> None:
    """Run as many workers as the lane has jobs for, up to its limit."""
    running: dict[int, asyncio.Task[None]] = {}
    needed_at = core.clock.now()
    waits = timedelta() if lane is Lane.TASKS else _SHORT_WORKER_WAITS
    try:
        async for wanted, alarm in jobs.watch_wanted(core):
            count = sum(jobs.lane(core, job) is lane for job in wanted)
            for number in range(min(count, lane.most_workers(core.settings))):
                if number not in running or running[number].done():
                    running[number] = asyncio.create_task(worker(lane, number))
            if count:
                needed_at = core.clock.now()
            elif abs(core.clock.now() - needed_at) >= waits:
                await _stop(running)
            elif running:
                alarm.set(needed_at + waits)
    finally:
        await _stop(running)


async def _stop(running: dict[int, asyncio.Task[None]]) -> None:
    for each in running.values():
        each.cancel()
    await asyncio.gather(*running.values(), return_exceptions=True)
    running.clear()


async def keep_queued(core: Core, redis: Redis) -> None:
    """Keep RQ's queues in step with SQL, and requeue the jobs that have lost their worker."""
    queues = {lane: jobs.queue(core, redis, lane) for lane in Lane}
    async for wanted, _alarm in jobs.watch_wanted(core):
        try:
            for job in wanted:
                queue = queues[jobs.lane(core, job)]
                with isolation.contained(core, jobs.__name__):
                    if loss := await asyncio.to_thread(jobs.keep_on_queue, queue, job):
                        _take_back(core, job, loss)
        except RedisError:
            log.debug("Redis is away; jobs wait in SQL")


def _take_back(core: Core, job: JobRow, loss: jobs.WorkerLoss) -> None:
    with core.write() as tx:
        jobs.give_back(tx, job, crashed=loss is jobs.WorkerLoss.CRASH)
        given_up = tx.find(jobs_table, id=job.id, state=jobs.JobState.FAILED)
    if given_up:
        log.error("job given up", extra={"facts": {"job": job.id, "name": job.name}})
