"""Memory. Triggers keep machines from changing the owner's entries and ratings."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint

from config.tables.base import Col, Row, column, link, table


class MemoryRow(Row):
    kind: Col[str]
    text: Col[str]
    reason: Col[str | None]  # Why a decision was taken.
    alternatives: Col[str | None]
    advice: Col[str | None]  # The rule that follows from an anti-pattern.
    progress: Col[str | None]  # Of an episode.
    severity: Col[int] = column(default=1)
    topic: Col[str | None] = column(index=True)  # Of two entries on one topic, the newer holds.
    field: Col[str | None]  # The specialist whose lesson it is. Without one it is personal.
    lifetime: Col[str]
    trust: Col[str]
    writer: Col[str]
    state: Col[str]
    replaced_by: Col[int | None] = column(index=True)
    gist: Col[str] = column(index=True)  # A hash that rewordings share.
    quote_hash: Col[str | None] = column(index=True)
    times: Col[int] = column(default=1)
    created_at: Col[datetime] = column(index=True)
    confirmed_at: Col[datetime]
    changed_at: Col[datetime]


memories = table(
    "memories",
    MemoryRow,
    Index(None, "kind", "state", "lifetime"),
    Index(None, "kind", "state", "confirmed_at"),
)


class MentionRow(Row):
    """Whom or what an entry is about. Entries with a name in common are linked through it."""

    memory_id: Col[int] = link("memories")
    name: Col[str] = column(index=True)


mentions = table("mentions", MentionRow)


class JournalRow(Row):
    """The daily log: handovers, decisions and changes of settings."""

    at: Col[datetime] = column(index=True)
    kind: Col[str]
    agent: Col[str]
    author: Col[str]
    text: Col[str]
    outside: Col[bool] = column(default=False)
    progress: Col[str | None]
    used: Col[Any | None]  # The ids of the entries that a handover names.


journal = table("journal", JournalRow, Index(None, "agent", "kind", "id"))


class SupplyRow(Row):
    """What memory gave to a run."""

    run_id: Col[int] = link("runs")
    ref: Col[str] = column(index=True)
    how: Col[str]


supplies = table("supplies", SupplyRow)


class RatingRow(Row):
    at: Col[datetime]
    subject: Col[str]
    rater: Col[str]
    good: Col[bool]


ratings = table("ratings", RatingRow, UniqueConstraint("subject", "rater"))


class ForgettingRow(Row):
    """What was forgotten, as references alone, so that it can be forgotten again in a restored
    backup.
    """

    at: Col[datetime]
    refs: Col[Any]


forgettings = table("forgettings", ForgettingRow)
