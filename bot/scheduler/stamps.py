"""Redating what was stored while the clock was wrong, in every table and mark alike."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Column, ColumnElement, func, select

from config.core import Tx
from config.tables import marks
from config.tables.base import PLANNED, Instant, metadata
from guard import timekeeping

Span = tuple[datetime, datetime]

_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)")


def move_back(tx: Tx, ahead: Span, by: timedelta) -> None:
    """Redate whatever seems to have happened in the future."""
    with tx.as_owner():
        for column in _stamps():
            shift(tx, column, -by, within(column, ahead), latest=tx.now)


def within(column: Column[datetime], span: Span) -> ColumnElement[bool]:
    return (column > span[0]) & (column <= span[1])


def move_marks_back(tx: Tx, by: timedelta) -> None:
    _change_marks(tx, lambda at: min(at - by, tx.now) if at > tx.now else at)


def last_ids(tx: Tx) -> dict[str, int]:
    tables = {column.table for column in _stamps()}
    return {table.name: tx.value(select(func.max(table.c.id))) or 0 for table in tables}


def move_forward(tx: Tx, behind: Span, by: timedelta, *, after_ids: Mapping[str, int]) -> None:
    """Redate what happened while the clock was behind, so that it does not seem old."""
    with tx.as_owner():
        for column in _stamps():
            wrong = within(column, behind)
            if not column.nullable:  # It is set with the row, so an earlier row is rightly old.
                wrong &= column.table.c.id > after_ids.get(column.table.name, 0)
            shift(tx, column, by, wrong, latest=tx.now)


def move_marks_forward(tx: Tx, behind: Span, by: timedelta) -> None:
    _change_marks(tx, lambda at: min(at + by, tx.now) if behind[0] < at <= behind[1] else at)


def shift(
    tx: Tx,
    column: Column[Any],
    by: timedelta,
    where: ColumnElement[bool],
    *,
    latest: datetime | None = None,
) -> None:
    for row_id, at in tx.rows(select(column.table.c.id, column).where(where, column.is_not(None))):
        tx.update(column.table, row_id, **{column.name: min(at + by, latest or at + by)})


def _stamps() -> Iterator[Column[datetime]]:
    """Yield the columns that say when something happened."""
    for table in metadata.tables.values():
        for column in table.columns:
            if isinstance(column.type, Instant) and column.info != PLANNED and "id" in table.c:
                yield column


def _change_marks(tx: Tx, change: Callable[[datetime], datetime]) -> None:
    def changed(found: re.Match[str]) -> str:
        at = datetime.fromisoformat(found[0])
        return found[0] if change(at) == at else change(at).isoformat()

    for name, value in tx.rows(select(marks).where(marks.c.name != timekeeping.MARK)):
        if (new := _INSTANT.sub(changed, value)) != value:
            tx.set_mark(name, new)
