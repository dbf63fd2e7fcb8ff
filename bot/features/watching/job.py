"""The job that reads the watches that are due. It calls a model only for what is new."""

import asyncio
import logging
from collections.abc import Sequence

from sqlalchemy import select

from bot.agent.job import Job
from bot.agent.models.outages import Postponed
from bot.features.watching import notes, sources
from bot.features.watching import watches as watch
from bot.features.watching.notes import News
from bot.features.watching.sources import WatchedItem
from bot.features.watching.watches import Source
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.watching import WatchRow, sightings, watches
from guard import outbox
from guard.payloads import Kind, Message
from guard.text import literal

log = logging.getLogger(__name__)

_AT_ONCE = 4
_SECONDS = 90
_FAILURES_WORTH_TELLING = 3


async def make(job: Job) -> None:
    with job.write() as tx:
        due = watch.due(tx)
        for row in due:  # First, so that a source that crashes this job waits for its next turn.
            watch.postpone(tx, row)
    slots = asyncio.Semaphore(_AT_ONCE)
    results = await asyncio.gather(*(_check(job.core, row, slots) for row in due))
    with job.write() as tx:
        for row, result in zip(due, results, strict=True):
            if isinstance(result, UserError) and _is_followed(tx, row):
                _count_failure(tx, row, result)
        read = [each for each in results if isinstance(each, News) and _is_followed(tx, each.watch)]
    news = [each for each in read if each.items and each.watch.read_at]
    try:
        reading = await notes.interpret(job, news) if news else None
    except Postponed:
        with job.write() as tx:
            for each in read:
                if each in news:  # The next try looks at it again.
                    tx.update(watches, each.watch.id, due_at=tx.now)
                elif _is_followed(tx, each.watch):
                    _remember(tx, each)
        raise
    with job.write() as tx:  # Items count as seen only together with the note that tells of them.
        for each in read:
            if _is_followed(tx, each.watch):
                _remember(tx, each)
        if remaining := [each for each in news if _is_followed(tx, each.watch)]:
            whole = len(remaining) == len(news)  # Or it may speak of what was just forgotten.
            notes.deliver(tx, job.row.key, remaining, reading if whole else None)
        jobs.end(tx, job.row, JobState.DONE, "news" if news else "nothing_new")


async def _check(core: Core, row: WatchRow, slots: asyncio.Semaphore) -> News | UserError:
    try:
        async with slots, asyncio.timeout(_SECONDS):
            kind, items = await sources.read(Source(row.kind), row.target, core.settings)
            with core.read() as tx:
                new = _unseen(tx, row, items)
            if new and row.read_at and kind is Source.PAGE:  # What rotates is gone on a reload.
                _kind, again = await sources.read(kind, row.target, core.settings)
                lasting = {item.mark for item in again}
                new = [item for item in new if item.mark in lasting]
            return News(row, kind, new)
    except UserError as problem:
        return problem
    except TimeoutError:
        return UserError(_("The server did not answer in time."))
    except Exception:
        log.exception("watch %s broke", row.id)
        return UserError(_("Reading this went wrong on my side. The details are in my log."))


def _unseen(tx: Tx, row: WatchRow, items: Sequence[WatchedItem]) -> list[WatchedItem]:
    by_mark = {item.mark: item for item in items}
    known = select(sightings.c.hash).filter_by(watch_id=row.id).where(sightings.c.hash.in_(by_mark))
    seen = {each.hash for each in tx.rows(known)}
    return [item for mark, item in by_mark.items() if mark not in seen]


def _is_followed(tx: Tx, row: WatchRow) -> bool:
    return tx.find(watches, id=row.id, removed_at=None) is not None


def _remember(tx: Tx, result: News) -> None:
    tx.update(watches, result.watch.id, kind=result.kind, read_at=tx.now, failures=0)
    for item in _unseen(tx, result.watch, result.items):
        tx.insert(sightings, watch_id=result.watch.id, hash=item.mark)


def _count_failure(tx: Tx, row: WatchRow, problem: UserError) -> None:
    """Count a failure and report the third, or the first if the source has never worked."""
    tx.update(watches, row.id, failures=row.failures + 1)
    if row.failures + 1 == (_FAILURES_WORTH_TELLING if row.read_at else 1):
        text = _("⚠️ I cannot read {watch}. {cause} I keep trying; `/watch remove {id}` ends that.")
        text = text.format(watch=literal(watch.name(row)), cause=problem, id=row.id)
        key = f"watch:{row.id}:failing:{tx.now:%Y-%m-%dT%H:%M}"
        message = Message(text=text, outside=row.outside)
        outbox.post(tx, key, Kind.UNPROMPTED, message, sources=[f"watch:{row.id}"])
