"""What the owner follows, what has been seen there, and the predictions that hang on it."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint

from config.tables.base import PLANNED, Col, Row, column, link, table


class WatchRow(Row):
    kind: Col[str]
    target: Col[str]  # An address or a query.
    hours: Col[int]
    outside: Col[bool]
    due_at: Col[datetime] = column(info=PLANNED)
    read_at: Col[datetime | None]  # None until a look has set the baseline.
    failures: Col[int] = column(default=0)  # In a row.
    removed_at: Col[datetime | None]


watches = table("watches", WatchRow)


class SightingRow(Row):
    watch_id: Col[int] = link("watches")
    hash: Col[str]


sightings = table("sightings", SightingRow, UniqueConstraint("watch_id", "hash"))


class PredictionRow(Row):
    watch_id: Col[int] = link("watches")
    statement: Col[str]
    outside: Col[bool]
    percent: Col[int]
    reason: Col[str | None]
    history: Col[Any]  # Earlier percentages, oldest first.
    changed_at: Col[datetime]
    removed_at: Col[datetime | None]


predictions = table("predictions", PredictionRow)
