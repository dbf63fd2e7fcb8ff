"""Background jobs. The row in SQL is the job; RQ only carries its id to a worker."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from redis import Redis
from rq import Queue
from rq.job import JobStatus
from rq.serializers import JSONSerializer
from sqlalchemy import select

from config.core import Core, Row, Tx
from config.i18n import _
from config.tables import jobs, runs
from guard import audit, outbox

MOST_ATTEMPTS = 3
HEARTBEAT_SECONDS = 5
_SILENT_FOR_TOO_LONG = timedelta(seconds=6 * HEARTBEAT_SECONDS)


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


UNFINISHED = (JobState.QUEUED, JobState.RUNNING)


def add(tx: Tx, key: str, name: str, **arguments: object) -> Row:
    """The job with this key; it is queued anew unless it is under way or done."""
    values = {"arguments": arguments, "state": JobState.QUEUED, "ended_at": None}
    if not (job := tx.find(jobs, key=key)):
        return tx.get(jobs, tx.insert(jobs, key=key, name=name, created_at=tx.now, **values))
    if job.state in (JobState.SKIPPED, JobState.FAILED):
        tx.update(jobs, job.id, **values)
    return tx.get(jobs, job.id)


def unfinished(tx: Tx) -> Sequence[Row]:
    return tx.rows(select(jobs).where(jobs.c.state.in_(UNFINISHED)).order_by(jobs.c.id))


def claim(tx: Tx, job_id: int, attempt: int) -> Row | None:
    if not tx.find(jobs, id=job_id, state=JobState.QUEUED, attempt=attempt - 1):
        return None
    tx.update(jobs, job_id, state=JobState.RUNNING, attempt=attempt)
    return tx.get(jobs, job_id)


def is_current(tx: Tx, job: Row) -> bool:
    """False once this attempt was given up on, which fences out an orphaned worker."""
    return tx.find(jobs, id=job.id, state=JobState.RUNNING, attempt=job.attempt) is not None


def end(tx: Tx, job: Row, state: JobState, reason: str | None = None) -> None:
    tx.update(jobs, job.id, state=state, ended_at=tx.now)
    audit.record(tx, "clock", f"job_{state}", f"job:{job.id}", reason)


def give_back(tx: Tx, job: Row, *, crashed: bool) -> None:
    """Queue a running job again or, if it keeps crashing, give up and say so."""
    if not is_current(tx, job):
        return
    left_open = runs.update().where(runs.c.job_id == job.id, runs.c.ended_at.is_(None))
    tx.change(left_open.values(ended_at=tx.now, outcome="interrupted"))
    if crashed and job.attempt >= MOST_ATTEMPTS:
        end(tx, job, JobState.FAILED, "crashed")
        text = _("⚠️ My background job `{job}` keeps crashing, so I gave up on it. See my log.")
        outbox.alert(tx, f"job:{job.name}", text.format(job=job.key))
    else:
        tx.update(jobs, job.id, state=JobState.QUEUED)


def queue(core: Core, redis: Redis) -> Queue:
    return Queue(core.instance, connection=redis, serializer=JSONSerializer, default_timeout=3600)


def keep_on_queue(rq: Queue, job: Row) -> bool:
    """See that RQ holds a queued job. False for a running one that has lost its worker.

    RQ's own recovery can take a quarter of an hour, and knows nothing after Redis was wiped.
    """
    attempt = job.attempt + (job.state == JobState.QUEUED)
    rq_id = f"{rq.name}-{job.id}-{attempt}"
    if carrier := rq.fetch_job(rq_id):
        status = carrier.get_status(refresh=False)
        seen = carrier.last_heartbeat or carrier.enqueued_at or carrier.created_at
        # RQ stamps heartbeats with the system's time, not with Ivy's clock.
        recent = datetime.now(UTC) - seen < _SILENT_FOR_TOO_LONG
        waiting = status == JobStatus.QUEUED and (recent or rq_id in rq.job_ids)
        if waiting or (status == JobStatus.STARTED and recent):
            return True
    if job.state == JobState.RUNNING:
        return False
    if carrier:
        carrier.delete()
    rq.enqueue("workers.jobs.perform", job.id, attempt, job_id=rq_id, failure_ttl=3600)
    return True
