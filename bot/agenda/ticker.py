"""The clock's tick: turn what has become due into outbox rows and jobs. It calls no model."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import datetime

from redis import Redis
from redis.exceptions import RedisError

from bot.agenda import briefings, firing, jobs, reminders
from bot.cards import board
from bot.heartbeat.beat import Heartbeat
from bot.memory import handovers, upkeep
from bot.night import shift
from bot.oversight.rounds import Rounds
from bot.routines import clock as routines
from bot.team import closing
from config.core import Core, Row, Tx
from config.tables import commitments
from config.tables import jobs as jobs_table

log = logging.getLogger(__name__)

_BRIEFED_UNTIL = "briefed_until"


class Ticker:
    def __init__(self, core: Core, redis: Redis) -> None:
        self._core = core
        self._heartbeat, self._rounds = Heartbeat(), Rounds()
        self._queues = {lane: jobs.queue(core, redis, lane) for lane in jobs.Lane}
        with core.write() as tx:
            if not (mark := tx.mark(_BRIEFED_UNTIL)):  # A new Ivy has missed nothing.
                tx.set_mark(_BRIEFED_UNTIL, mark := tx.now.isoformat())
            for job in jobs.unfinished(tx):
                jobs.give_back(tx, job, crashed=False)
        self._last_tick = datetime.fromisoformat(mark)

    async def run(self) -> None:
        async for _change in self._core.watch(commitments):
            self.tick()

    def tick(self) -> None:
        self._for_each(firing.in_other_zones, firing.follow_owner)
        self._for_each(lambda tx: reminders.upcoming(tx, until=tx.now), firing.fire)
        self._for_each(board.overdue, board.expire)
        self._for_each(closing.abandoned, closing.give_up)
        self._request_briefings()
        self._for_each(handovers.background_runs_without, handovers.from_receipt)
        self._when(handovers.has_gone_quiet, handovers.close_conversation)
        self._when(upkeep.is_due, upkeep.request)
        for duty in (routines, shift):
            self._when(duty.has_work, duty.carry_out)
        with self._core.read() as tx:
            passes = self._heartbeat.due(tx) + self._rounds.due(tx)
        for carry_out in passes:
            with self._core.write() as tx:
                carry_out(tx)

    async def feed_workers(self) -> None:
        async for _change in self._core.watch(jobs_table):
            with self._core.read() as tx:
                unfinished = jobs.unfinished(tx)
            try:
                for job in unfinished:
                    queue = self._queues[jobs.lane(job)]
                    if not await asyncio.to_thread(jobs.keep_on_queue, queue, job):
                        with self._core.write() as tx:
                            jobs.give_back(tx, job, crashed=True)
            except RedisError:
                log.debug("Redis is away; jobs wait in SQL")

    def _for_each(
        self, find: Callable[[Tx], Sequence[Row]], act: Callable[[Tx, Row], None]
    ) -> None:
        with self._core.read() as tx:
            if not find(tx):  # Nearly always, and then no write lock is taken.
                return
        with self._core.write() as tx:
            for row in find(tx):
                act(tx, row)

    def _when(self, is_due: Callable[[Tx], object], act: Callable[[Tx], None]) -> None:
        with self._core.read() as tx:
            if not is_due(tx):
                return
        with self._core.write() as tx:
            act(tx)

    def _request_briefings(self) -> None:
        with self._core.read() as tx:
            now = tx.now
            due = list(briefings.due_between(tx, self._last_tick, now))
        if due:
            with self._core.write() as tx:
                for briefing in due:
                    briefings.request(tx, briefing)
                tx.set_mark(_BRIEFED_UNTIL, now.isoformat())
        self._last_tick = now
