"""The audit trail, and the story behind any of its rows."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement

from bot.admin.console import params, routes
from bot.admin.console.routes import Query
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
    wanted = params.older(actors.EVENTS.where(*_conditions(tx, query)), query)
    if text := params.search_in(query):
        wanted = search.narrow(tx, wanted, text, enough=params.PAGE + 1)
    rows, before = params.newest(tx, wanted, query)
    days = groupby(rows, lambda row: tx.local(row.at).date())
    return {
        "days": [
            (day, [(events.tell(tx, row), things.describe(tx, row.subject)) for row in its])
            for day, its in days
        ],
        "before": before,
        "actors": actors.main_ones() | {_OTHERS: _("Agents and others")},
        "topics": events.by_topic(),
        "longest": params.LONGEST_SEARCH,
    }


def _conditions(tx: Tx, query: Query) -> Iterator[ColumnElement[bool]]:
    text, event, actor = params.search_in(query), query.get("event"), query.get("actor", "")
    if event:
        yield audit.c.event == storable(event)
    elif not (query.get("all") or things.split(tx, text)[0]):
        yield ~_HOUSEKEEPING
    if actor == _OTHERS:
        yield actors.WHO.not_in(list(actors.main_ones()))
    elif actor in actors.main_ones():
        yield actors.WHO.in_([actor])
    if first := params.day_in(query, "from"):
        yield audit.c.at >= start_of(tx, first)
    if last := params.day_in(query, "until"):
        yield audit.c.at < start_of(tx, last + timedelta(days=1))


def _why(tx: Tx, query: Query) -> dict[str, Any]:
    told = story.of(tx, storable(query.get("ref", "")))
    return {"story": told, "kept_days": tx.settings.retention_days}


ROUTES = [routes.page("audit", _trail), routes.page("why", _why, section="audit")]
