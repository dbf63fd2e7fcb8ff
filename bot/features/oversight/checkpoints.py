"""Pruning what was only needed to resume or to tell old from new, and is long finished."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, Table, exists, select

from bot.memory.forgetting import removal
from bot.scheduler.jobs import JobState, is_poll
from config.core import Tx
from config.tables import audit, jobs, messages, runs
from config.tables.watching import predictions, watches
from guard import budget, timekeeping

BATCH = 200

_KEPT_FOR = timedelta(days=14)
_STRIPPED_UNTIL = "reasoning_pruned_until"
_HALF_WRITTEN = re.compile(r"\..+\.\d+")  # What `Home.write` leaves if it is killed.


def are_due(tx: Tx) -> bool:
    return bool(
        _idle_jobs(tx)
        or tx.value(select(runs.c.id).where(*_newly_old(tx)).limit(1))
        or _removed(tx, watches)
        or _removed(tx, predictions)
        or _leftovers(tx)
    )


def prune(tx: Tx) -> None:
    """One batch of each. The rest follows with the next heartbeats."""
    job_ids = _idle_jobs(tx)
    about_them = audit.c.subject.in_([f"job:{job_id}" for job_id in job_ids])
    tx.change(audit.delete().where(about_them, audit.c.event.like("job_%")))
    tx.change(jobs.delete().where(jobs.c.id.in_(job_ids)))
    _strip_reasoning(tx)
    removal.drop(tx, predictions, _removed(tx, predictions))
    removal.drop(tx, watches, _removed(tx, watches)[:1])  # With all that was seen there.
    for path in _leftovers(tx):
        with suppress(OSError):
            path.unlink()


def _cutoff(tx: Tx) -> datetime:
    """It moves at midnight, so that there is something to prune once a day at most."""
    return budget.bounds(timekeeping.as_trusted(tx), "daily")[0] - _KEPT_FOR


def _idle_jobs(tx: Tx) -> list[int]:
    """Passes that woke no model. A key that names a moment is never asked for again."""
    old = select(jobs.c.id).where(
        jobs.c.state.in_((JobState.DONE, JobState.SKIPPED)),
        jobs.c.ended_at < _cutoff(tx),
        is_poll(tx),
        ~exists().where(runs.c.job_id == jobs.c.id),
    )
    return [row.id for row in tx.rows(old.limit(BATCH))]


def _newly_old(tx: Tx) -> list[ColumnElement[bool]]:
    done = tx.mark(_STRIPPED_UNTIL)
    since = [runs.c.ended_at >= datetime.fromisoformat(done)] if done else []
    return [runs.c.ended_at < _cutoff(tx), *since]


def _strip_reasoning(tx: Tx) -> None:
    """Providers want their reasoning back only while its run goes on."""
    rows = tx.rows(
        select(messages.c.id, messages.c.data)
        .where(messages.c.run_id.in_(select(runs.c.id).where(*_newly_old(tx))))
        .where(messages.c.data["reasoning"].as_string().is_not(None))
        .limit(BATCH)
    )
    for row in rows:
        rest = {name: value for name, value in row.data.items() if name != "reasoning"}
        tx.update(messages, row.id, data=rest or None)
    if len(rows) < BATCH:
        tx.set_mark(_STRIPPED_UNTIL, _cutoff(tx).isoformat())


def _removed(tx: Tx, table: Table) -> list[int]:
    old = select(table.c.id).where(table.c.removed_at < _cutoff(tx))
    return [row.id for row in tx.rows(old.limit(BATCH))]


def _leftovers(tx: Tx) -> list[Path]:
    found = []
    with suppress(OSError):
        for path in tx.home.run.iterdir():
            if _HALF_WRITTEN.fullmatch(path.name) and path.is_file():
                written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                found += [path] * (written < _cutoff(tx))
    return found[:BATCH]
