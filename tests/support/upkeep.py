"""Memory as earlier days would have left it, and nights without a queue."""

import json

from sqlalchemy import select

from bot.agent import runs
from bot.agent.job import Job
from bot.memory import entries, journal, retrievals
from bot.memory.entries import Draft
from bot.memory.kinds import Kind, Progress, Trust
from bot.memory.upkeep import job as worker
from bot.memory.upkeep import timing
from bot.scheduler import jobs
from config import tables
from config.tables.memory import memories


def keep(core, text, kind=Kind.FACT, trust=Trust.INFERRED, **fields):
    with core.write() as tx:
        return entries.keep(tx, Draft(text, trust, "test", kind, **fields), []).entry.id


def hand_over(core, text, progress=Progress.DONE, used=(), author=journal.MODEL, outside=False):
    """A turn that was given the entries `used`, and its handover."""
    with core.write() as tx:
        run_id = runs.start(tx, runs.MAIN_AGENT)
        retrievals.record(tx, run_id, [f"memory:{n}" for n in used], retrievals.Retrieval.PRIMED)
        runs.end(tx, run_id, "answered")
        fields = {"author": author, "used": used, "outside": outside}
        return journal.hand_over(
            tx, runs.MAIN_AGENT, text, progress, run_ids=[run_id], sources=[], **fields
        ).id


def entry(core, entry_id):
    with core.read() as tx:
        return tx.get(memories, entry_id)


def rows(core, table, **equal):
    with core.read() as tx:
        return tx.rows(select(tables.metadata.tables[table]).filter_by(**equal))


def lessons(*found):
    return json.dumps({"entries": found})


async def night(core, days=1):
    """Let days pass, and do what the scheduler and a worker would. True if there was a job."""
    core.clock.advance(days=days)
    with core.write() as tx:
        if timing.is_due(tx):
            timing.request(tx)
        assert not timing.is_due(tx)
        queued = [jobs.claim(tx, job.id, 1) for job in jobs.unfinished(tx)]
    for row in queued:
        await worker.make(Job(core, row))
    return bool(queued)
