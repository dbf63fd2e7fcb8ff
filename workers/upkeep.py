"""Nightly upkeep of memory. Each step is atomic and safe to repeat."""

from itertools import islice

from bot.agent.job import Job
from bot.memory import cold_start, entries, fading, ratings, upkeep
from bot.memory.kinds import State
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from workers import comparing, condensing, judge, questions

_MOST_FADED = 500


async def make(job: Job) -> None:
    with job.write() as tx:
        seen, can_ask = upkeep.newest(tx), questions.can_ask(tx)
        cold_start.repair(tx)
    if can_ask:
        await judge.rate_handovers(job)
        await condensing.condense(job)
        await comparing.compare(job)
    with job.write() as tx:
        ratings.measure_weekly(tx)
        due = (entry for entry in fading.due(tx) if not condensing.is_waiting(tx, entry))
        for entry in islice(due, _MOST_FADED):
            entries.move(tx, entry, State.FADED, upkeep.NAME)
        fading.list_weekly(tx)
        upkeep.note_seen(tx, seen)
        jobs.end(tx, job.row, JobState.DONE)
