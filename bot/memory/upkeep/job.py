"""Nightly upkeep of memory. Each step is atomic and safe to repeat."""

from itertools import islice

from bot.agent.job import Job
from bot.memory import entries, ratings
from bot.memory.kinds import EntryState
from bot.memory.upkeep import (
    cold_start,
    condensing,
    contradictions,
    fading,
    judge,
    questions,
    timing,
)
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState

_MOST_FADED = 500


async def make(job: Job) -> None:
    with job.write() as tx:
        seen, can_ask = timing.newest(tx), questions.can_ask(tx)
        cold_start.repair(tx)
    if can_ask:
        await judge.rate_handovers(job)
        await condensing.condense(job)
        await contradictions.compare(job)
    with job.write() as tx:
        ratings.measure_weekly(tx)
        due = (entry for entry in fading.due(tx) if not condensing.is_waiting(tx, entry))
        for entry in islice(due, _MOST_FADED):
            entries.move(tx, entry, EntryState.FADED, timing.NAME)
        fading.list_weekly(tx)
        timing.note_seen(tx, seen)
        jobs.end(tx, job.row, JobState.DONE)
