"""The audit trail, and the story behind any of its rows."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement

from bot.admin.console import asked, frame, newest
from bot.admin.console.frame import Query
from bot.admin.console.trail import actors, events, search, story, things
from bot.memory.journal import start_of
from config.core import Tx
from config.i18n import _
from config.tables import audit
from config.text import storable

_OTHERS = "others"
_HOUSEKEEPING = audit.c.event.in_(("queued", "job_done", "episode_read", "open_work_checked")) | (
    audit.c.actor == "judge"
)


def _trail(tx: Tx, query: Query) -> dict[str, Any]:
    wanted = newest.older(actors.EVENTS.where(*_conditions(tx, query)), query)
    if text := asked.search_in(query):
        wanted = search.narrow(tx, wanted, text, enough=newest.PAGE + 1)
    rows, before = newest.first(tx, wanted, query)
    days = groupby(rows, lambda row: tx.local(row.at).date())
    return {
        "days": [
            (day, [(events.tell(tx, row), things.describe(tx, row.subject)) for row in its])
            for day, its in days
        ],
        "before": before,
        "actors": actors.main_ones() | {_OTHERS: _("Agents and others")},
        "topics": events.by_topic(),
        "longest": asked.LONGEST_SEARCH,
    }


def _conditions(tx: Tx, query: Query) -> Iterator[ColumnElement[bool]]:
    text, event, actor = asked.search_in(query), query.get("event"), query.get("actor", "")
    if event:
        yield audit.c.event == storable(event)
    elif not (query.get("all") or things.split(tx, text)[0]):
        yield ~_HOUSEKEEPING
    if actor == _OTHERS:
        yield actors.WHO.not_in(list(actors.main_ones()))
    elif actor in actors.main_ones():
        yield actors.WHO.in_([actor])
    if first := asked.day_in(query, "from"):
        yield audit.c.at >= start_of(tx, first)
    if last := asked.day_in(query, "until"):
        yield audit.c.at < start_of(tx, last + timedelta(days=1))


def _why(tx: Tx, query: Query) -> dict[str, Any]:
    told = story.of(tx, storable(query.get("ref", "")))
    return {"story": told, "kept_days": tx.settings.retention_days}


ROUTES = [frame.page("audit", _trail), frame.page("why", _why, section="audit")]
