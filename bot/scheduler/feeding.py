"""Handing the jobs in SQL to RQ."""

import asyncio
import logging

from redis import Redis
from redis.exceptions import RedisError

from bot.scheduler import jobs
from bot.scheduler.job_type import Lane
from config.core import Core, Row
from config.tables import jobs as jobs_table
from guard import isolation

log = logging.getLogger(__name__)


class Feeder:
    def __init__(self, core: Core, redis: Redis) -> None:
        self._core = core
        self._queues = {lane: jobs.queue(core, redis, lane) for lane in Lane}
        with core.write() as tx:
            for job in jobs.unfinished(tx):
                jobs.give_back(tx, job, crashed=False)

    async def feed_workers(self) -> None:
        async for _change in self._core.watch(jobs_table):
            with self._core.read() as tx:
                unfinished = jobs.wanted_now(tx)
            try:
                for job in unfinished:
                    queue = self._queues[jobs.lane(self._core, job)]
                    with isolation.contained(self._core, jobs.__name__):
                        if loss := await asyncio.to_thread(jobs.keep_on_queue, queue, job):
                            self._take_back(job, loss)
            except RedisError:
                log.debug("Redis is away; jobs wait in SQL")

    def _take_back(self, job: Row, loss: jobs.WorkerLoss) -> None:
        with self._core.write() as tx:
            jobs.give_back(tx, job, crashed=loss is jobs.WorkerLoss.CRASH)
            given_up = tx.find(jobs_table, id=job.id, state=jobs.JobState.FAILED)
        if given_up:
            log.error("job given up", extra={"facts": {"job": job.id, "name": job.name}})
