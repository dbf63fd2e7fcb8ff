"""The one function that RQ calls. It claims a job in SQL and hands it to its handler."""

import asyncio
from contextlib import suppress
from contextvars import ContextVar

from bot.agenda import jobs
from bot.agent import gateway
from bot.agent.runs import RunOver
from config.core import Core
from config.errors import Problem
from workers import briefing, handover, invoice, summary, upkeep
from workers.heartbeat import followups, inbox, watch
from workers.job import Job
from workers.oversight import security, staffing, supervisor
from workers.team import task

CORE: ContextVar[Core] = ContextVar("core")

_HANDLERS = {
    "briefing": briefing.make,
    "handover": handover.make,
    "invoice": invoice.make,
    "summary": summary.make,
    "task": task.make,
    "inbox": inbox.make,
    "watch": watch.make,
    "followups": followups.make,
    "supervisor": supervisor.make,
    "security": security.make,
    "staffing": staffing.make,
    "upkeep": upkeep.make,
}


def perform(job_id: int, attempt: int) -> None:
    core = CORE.get()
    with suppress(Problem):  # `ivy` tells the owner of a bad edit; the last good settings serve.
        core.reload_settings()
    with core.write() as tx:
        row = jobs.claim(tx, job_id, attempt)
    if row:
        asyncio.run(_handle(Job(core, row)))


async def _handle(job: Job) -> None:
    with suppress(RunOver):
        await _HANDLERS[job.row.name](job)
    await gateway.close()
