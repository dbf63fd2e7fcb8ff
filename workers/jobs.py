"""The one function that RQ calls. It claims a job in SQL and hands it to its handler."""

import asyncio
import logging
from contextlib import suppress
from contextvars import ContextVar

from structlog.contextvars import bound_contextvars

from bot.admin.monitoring import sentry
from bot.agent.job import Job
from bot.agent.models import gateway
from bot.agent.models.outages import Postponed
from bot.agent.runs import RunOver
from bot.scheduler import jobs
from bot.scheduler.job_type import job_types
from config import faults
from config.core import Core
from config.errors import UserError
from config.tables import jobs as jobs_table
from guard import storage
from workers.team import task

log = logging.getLogger(__name__)

_TICKS_BEFORE_ANOTHER_TRY = 30

CORE: ContextVar[Core] = ContextVar("core")


def perform(job_id: int, attempt: int) -> None:
    async def attempt_and_close() -> None:
        await attempt_job(CORE.get(), job_id, attempt)
        await gateway.close()

    asyncio.run(attempt_and_close())
    sentry.flush()


async def attempt_job(core: Core, job_id: int, attempt: int) -> None:
    with suppress(UserError):  # `ivy` tells the owner of a bad edit; the last good settings serve.
        core.reload_settings()
    with bound_contextvars(job=job_id):
        try:
            await _attempt(core, job_id, attempt)
        except Exception:  # RQ would keep its message in Redis. `ivy` finds the job unfinished.
            log.exception("job crashed", extra={"facts": {"attempt": attempt}})


async def _attempt(core: Core, job_id: int, attempt: int) -> None:
    if not (
        row := await storage.commit_with_retry(core, lambda tx: jobs.claim(tx, job_id, attempt))
    ):
        return
    try:
        with suppress(RunOver):
            handle = job_types(core)[row.name].handler or task.run
            await handle(Job(core, row))
    except Postponed:
        await storage.commit_with_retry(core, lambda tx: jobs.postpone(tx, row))
    except Exception as error:
        if not faults.storage_trouble(error):
            raise
        log.exception("a job waits for room")
        await asyncio.sleep(_TICKS_BEFORE_ANOTHER_TRY * core.clock.tick)
        await storage.commit_with_retry(core, lambda tx: jobs.give_back(tx, row, crashed=False))
    with core.read() as tx:
        state = tx.get(jobs_table, job_id).state
    log.info("job ended", extra={"facts": {"name": row.name, "state": state}})
