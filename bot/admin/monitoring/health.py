"""`/healthz` and `/metrics`: which parts of Ivy are stuck or unreachable.

While all is well, finding out takes no write lock.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from enum import StrEnum

from aiohttp import web
from redis.asyncio import Redis
from redis.exceptions import RedisError
from sqlalchemy import ExceptionContext, event
from sqlalchemy.exc import SQLAlchemyError

from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from bot.system import lazy, rendering
from config import faults, reserve
from config.core import Core
from config.tables import JobRow
from guard.pulse import Pulse

log = logging.getLogger(__name__)

SECONDS_FOR_A_WORKER = 60
_SECONDS_FOR_REDIS = 3


class Component(StrEnum):
    POLLING = "polling"
    DISPATCHER = "dispatcher"
    CLOCK = "clock"
    WORKERS = "workers"
    TURNS = "turns"
    BACKGROUND = "background"
    REDIS = "redis"
    DATABASE = "database"
    DISK = "disk"


class Health:
    def __init__(self, core: Core, redis: Redis, *, is_polling: Callable[[], bool]) -> None:
        self._core, self._redis = core, redis
        self._is_polling = is_polling
        self._pulses: defaultdict[Component, list[Pulse]] = defaultdict(list)
        self._lacking_since: dict[Hashable, float] = {}
        self._storage = self.follow(Component.DATABASE)
        self._doubts_storage = False
        with core.read() as tx:
            event.listen(tx.connection.engine, "handle_error", self._note_error)

    def follow(self, part: Component, pulse: Pulse | None = None) -> Pulse:
        self._pulses[part].append(pulse := pulse or Pulse(self._core.clock))
        return pulse

    async def failing(self) -> list[Component]:
        overdue = time.monotonic() - SECONDS_FOR_A_WORKER
        well = {
            Component.POLLING: self._is_polling(),
            Component.WORKERS: all(since > overdue for since in self._lacking_since.values()),
            Component.REDIS: await answers(self._redis),
            Component.DATABASE: self._can_store(),
            Component.DISK: not reserve.disk_is_full(self._core.home),
        }
        return [
            part
            for part in Component
            if not (well.get(part, True) and all(pulse.is_well for pulse in self._pulses[part]))
        ]

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._healthz), web.get("/metrics", self._metrics)]

    async def _healthz(self, request: web.Request) -> web.Response:
        if failing := await self.failing():
            return web.json_response({"ok": False, "failing": failing}, status=503)
        return web.json_response({"ok": True})

    async def _metrics(self, request: web.Request) -> web.Response:
        module, failing = await lazy.load("bot.admin.monitoring.metrics"), await self.failing()
        body = await rendering.in_thread(self._core, lambda tx: module.render(tx, failing))
        return web.Response(body=body, headers={"Content-Type": module.CONTENT_TYPE})

    async def watch_workers(self) -> None:
        async for wanted, _alarm in jobs.watch_wanted(self._core):
            lacking = self._untaken_jobs(wanted)
            now = time.monotonic()
            self._lacking_since = {each: self._lacking_since.get(each, now) for each in lacking}

    def _untaken_jobs(self, wanted: Sequence[JobRow]) -> list[Hashable]:
        """Return the jobs that no worker takes although their lane is idle."""
        busy = {jobs.lane(self._core, job) for job in wanted if job.state == JobState.RUNNING}
        firsts = {jobs.lane(self._core, job): job for job in reversed(wanted)}
        return [(job.id, job.attempt) for lane, job in firsts.items() if lane not in busy]

    def _note_error(self, context: ExceptionContext) -> None:
        if faults.storage_trouble(context.sqlalchemy_exception):
            self._doubts_storage = True
            self._storage.fail()

    def _can_store(self) -> bool:
        try:
            with self._core.read() as tx:
                tx.mark("instance")
            if self._doubts_storage:
                self._core.probe()
        except SQLAlchemyError:
            return False
        self._doubts_storage = False
        return True


async def answers(redis: Redis) -> bool:
    try:
        async with asyncio.timeout(_SECONDS_FOR_REDIS):
            return bool(await redis.ping())
    except (RedisError, TimeoutError):
        return False


async def wait_for_redis(redis: Redis) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(10):
            while not await answers(redis):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            return
    log.warning("Redis does not answer. Input is stored, but nothing is sent until it does.")
