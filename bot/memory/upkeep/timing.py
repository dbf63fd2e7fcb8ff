"""When upkeep is due."""

import json
from dataclasses import replace
from datetime import UTC, datetime, time

from sqlalchemy import func, select

from bot.memory.journal import ENGINE, Line
from bot.memory.upkeep import fading
from bot.scheduler import jobs
from bot.scheduler.duty import daily, latest_day
from bot.scheduler.schedule import wall_time
from config.core import Tx
from config.tables import jobs as jobs_table
from config.tables.memory import journal, memories

NAME = "upkeep"
"""Of the job, of its runs, and as the writer of entries."""

_AT = time(3)
_SEEN = "upkeep_seen"

last_night = daily(_AT)


def is_due(tx: Tx) -> bool:
    night = _as_of_last_night(tx)
    if tx.find(jobs_table, key=_key(night)):
        return False
    return bool(_has_work(night) or fading.to_list(night))


def request(tx: Tx) -> None:
    if _has_work(night := _as_of_last_night(tx)):
        jobs.add(tx, _key(night), NAME)
    else:
        fading.list_weekly(tx)


def newest(tx: Tx) -> list[int]:
    """Return the ids of the last entry and of the last line of the journal."""
    return [tx.value(select(func.max(table.c.id))) or 0 for table in (memories, journal)]


def note_seen(tx: Tx, ids: list[int]) -> None:
    tx.set_mark(_SEEN, json.dumps(ids))


def _as_of_last_night(tx: Tx) -> Tx:
    """Return `tx` at last night's time, so that what came later waits despite restarts."""
    start = datetime.combine(latest_day(tx, _AT), _AT)
    return replace(tx, now=wall_time(start, tx.settings.timezone).astimezone(UTC))


def _key(night: Tx) -> str:
    return f"{NAME}:{night.local().date()}"


def _has_work(night: Tx) -> bool:
    entry_id, line_id = json.loads(night.mark(_SEEN) or "[0, 0]")
    entries = select(memories.c.id).where(
        memories.c.id > entry_id, memories.c.changed_at <= night.now, memories.c.writer != NAME
    )
    handovers = select(journal.c.id).where(
        journal.c.id > line_id,
        journal.c.at <= night.now,
        journal.c.kind == Line.HANDOVER,
        journal.c.author != ENGINE,
    )
    is_new = night.value(entries.limit(1)) or night.value(handovers.limit(1))
    return bool(is_new or next(fading.due(night), None))
