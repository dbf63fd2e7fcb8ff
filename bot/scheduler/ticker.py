"""The clock's tick: turn what has become due into outbox rows and jobs. It calls no model."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from redis import Redis
from redis.exceptions import RedisError

from bot.agent.cards import board
from bot.features.briefings import briefings
from bot.features.oversight.rounds import Rounds
from bot.features.reminders import firing, reminders
from bot.features.routines import clock as routines
from bot.features.routines.night import shift
from bot.features.team import closing
from bot.memory import handovers
from bot.memory.upkeep import timing
from bot.pipeline import pausing
from bot.scheduler import clock_jumps, jobs
from bot.scheduler.duty import Duty
from bot.scheduler.heartbeat import Heartbeat
from bot.scheduler.job_type import Lane
from config.core import Core, Row, Tx
from config.mark_names import BRIEFED_UNTIL
from config.tables import commitments
from config.tables import jobs as jobs_table
from guard import isolation, pause
from guard.pulse import Pulse

log = logging.getLogger(__name__)

_CLOCK = Duty(clock_jumps.has_work, clock_jumps.carry_out)
_BRIEFINGS_MISSED_FOR = timedelta(days=7)  # Earlier ones are long overtaken.
_EVERY_TICK = (
    Duty(handovers.has_gone_quiet, handovers.close_conversation),
    Duty(timing.is_due, timing.request),
    Duty(routines.has_work, routines.carry_out),
    Duty(shift.has_work, shift.carry_out),
)


class Ticker:
    def __init__(self, core: Core, redis: Redis) -> None:
        self._core = core
        self.pulse = Pulse(core.clock)
        self._heartbeat, self._rounds = Heartbeat(), Rounds()
        self._queues = {lane: jobs.queue(core, redis, lane) for lane in Lane}
        self._do(_CLOCK)  # Before any other loop acts on the time.
        with core.write() as tx:
            if not (mark := tx.mark(BRIEFED_UNTIL)):  # A new Ivy has missed nothing.
                tx.set_mark(BRIEFED_UNTIL, mark := tx.now.isoformat())
            for job in jobs.unfinished(tx):
                jobs.give_back(tx, job, crashed=False)
        self._last_tick = datetime.fromisoformat(mark)

    async def run(self) -> None:
        async for _change in self._core.watch(commitments):
            self.tick()
            self.pulse.beat()

    def tick(self) -> None:
        self._do(_CLOCK)
        self._for_each(firing.in_other_zones, firing.follow_owner)
        self._for_each(lambda tx: reminders.upcoming(tx, until=tx.now), firing.fire)
        self._for_each(board.overdue, board.expire)
        self._for_each(closing.abandoned, closing.give_up)
        with isolation.contained(self._core, briefings.__name__):
            self._request_briefings()
        self._for_each(handovers.background_runs_without, handovers.from_receipt)
        with self._core.read() as tx:
            duties = self._duties(tx)
        for duty in duties:
            self._do(duty)

    def _duties(self, tx: Tx) -> list[Duty]:
        if pause.since(tx):
            return [Duty(pausing.needs_mention, pausing.mention)]
        return [*_EVERY_TICK, *self._heartbeat.due(tx), *self._rounds.due(tx)]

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

    def _for_each(
        self, find: Callable[[Tx], Sequence[Row]], act: Callable[[Tx, Row], None]
    ) -> None:
        def act_on_each(tx: Tx) -> None:
            for row in find(tx):
                with isolation.isolated(tx, act.__module__):
                    act(tx, row)

        self._do(Duty(find, act_on_each))

    def _do(self, duty: Duty) -> None:
        with isolation.contained(self._core, duty.has_work.__module__):
            with self._core.read() as tx:
                if not duty.has_work(tx):  # Nearly always, and then no write lock is taken.
                    return
            with self._core.write() as tx:
                if duty.has_work(tx):  # A worker may have done it meanwhile.
                    duty.carry_out(tx)

    def _request_briefings(self) -> None:
        with self._core.read() as tx:
            now = tx.now
            after = max(self._last_tick, now - _BRIEFINGS_MISSED_FOR)
            due = list(briefings.due_between(tx, after, now))
        if due:
            with self._core.write() as tx:
                for briefing in due:
                    briefings.request(tx, briefing)
                tx.set_mark(BRIEFED_UNTIL, now.isoformat())
        self._last_tick = now
