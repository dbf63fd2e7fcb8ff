"""The tables of routines. What a routine does is in its file; here is how it stands."""

from datetime import datetime
from typing import Any

from config.tables.base import PLANNED, Col, Row, column, link, table


class RoutineRow(Row):
    file: Col[str] = column(unique=True)
    hash: Col[str]
    gone: Col[bool] = column(default=False)  # The row stays, for Undo and editors that rename.
    rule: Col[str | None]  # None while the file is gone or cannot be used.
    readings: Col[Any] = column(default={})  # Rules, by the hash of the words that they came from.
    zone: Col[str | None]
    due_at: Col[datetime | None] = column(info=PLANNED)  # None unless it is active.
    paused: Col[bool] = column(default=False)
    failures: Col[int] = column(default=0)  # In a row.


class ActiveRoutineRow(RoutineRow):
    """What a query on `due_at` returns."""

    rule: Col[str]
    due_at: Col[datetime]


routines = table("routines", RoutineRow)


class OccurrenceRow(Row):
    key: Col[str] = column(unique=True)
    routine_id: Col[int] = link("routines")
    due_at: Col[datetime] = column(info=PLANNED)
    task_id: Col[int | None] = column(index=True)  # No foreign key: a task may be forgotten.
    expected: Col[Any]
    outcome: Col[str] = column(index=True)


occurrences = table("occurrences", OccurrenceRow)
