"""The records of routines and of the night's list."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import select

from bot.agent.record import LiveDatabase, Record
from bot.features.routines import register
from bot.features.routines.night import items, nights
from config.core import Tx
from config.i18n import _
from config.tables import sources
from config.tables.night import night_items
from config.tables.routines import occurrences, routines

OWN_WORK_DAY = "own_work_day"


def _skip_overdue(tx: Tx, made_at: datetime) -> Iterator[str]:
    tx.set_mark(OWN_WORK_DAY, str(tx.local().date()))
    for routine in register.active(tx, routines.c.due_at <= tx.now):
        yield _("Routine: {text}").format(text=register.title(routine.file))
        tx.update(routines, routine.id, due_at=register.next_run(tx, routine.rule))


def _block_waiting(tx: Tx, made_at: datetime) -> Iterator[str]:
    if (night := nights.latest_span(tx)) and night.end > made_at:
        for item in items.at(items.ItemState.WAITING, items.everything(tx)):
            text = _("For the night: {text} (`/tonight retry {id}` lists it again)")
            yield text.format(text=items.title(item), id=item.id)
            items.change(tx, item, state=items.ItemState.BLOCKED)


def _carry_night_over(tx: Tx, live: LiveDatabase) -> None:
    """Keep the night's budget spent, and do not report again what has been reported."""
    if night := live.read(nights.recorded):
        nights.save(tx, night)
    for item in items.everything(tx):
        told = sources.c.source == f"night_item:{item.id}", sources.c.derived.like("outbox:%")
        since = {*live.rows(sources, "*", *told)} - {*tx.rows(select(sources).where(*told))}
        still_news = live.rows(night_items, "id", night_items.c.id == item.id, night_items.c.news)
        if item.news and since and not still_news:
            items.count_as_told(tx, item)


RECORDS = (
    Record(
        "routine",
        routines,
        plain="file hash rule readings zone",
        noun=lambda: _("Routine"),
        known_by="file",
        on_restore=_skip_overdue,
    ),
    Record("occurrence", occurrences, plain="key expected outcome"),
    Record(
        "night_item",
        night_items,
        "brief",
        "agent state held_by",
        noun=lambda: _("Night work"),
        line=lambda tx, row, excerpt: f"🌙 {items.title(row)}",
        own=True,
        dictated=True,
        plural=lambda: _("Items for the night"),
        carry_over=_carry_night_over,
        on_restore=_block_waiting,
    ),
)
