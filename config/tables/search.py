"""The search index. Its full-text part differs by database, and is made by the migration."""

from datetime import datetime

from sqlalchemy import (
    ForeignKey,
    Index,
    UniqueConstraint,
)

from config.tables.base import Col, Row, column, table

FULL_TEXT = "passage_terms"
"""SQLite's FTS5 table, and how the names of its shadow tables begin."""


class PassageRow(Row):
    """Entries, the conversation and imported messages. The last are stored nowhere else."""

    ref: Col[str] = column(unique=True)
    at: Col[datetime] = column(index=True)
    speaker: Col[str]
    outside: Col[bool]
    field: Col[str | None] = column(index=True)
    stream: Col[str | None]  # The conversation that a message is part of. An entry has none.
    position: Col[int | None]
    imported_id: Col[str | None]
    text: Col[str]
    terms: Col[str]


passages = table(
    "passages",
    PassageRow,
    UniqueConstraint("stream", "imported_id"),
    Index(None, "stream", "position"),
)


class VectorRow(Row):
    passage_id: Col[int] = column(ForeignKey("passages.id", ondelete="CASCADE"), unique=True)
    model: Col[str]
    of_entry: Col[bool]
    vector: Col[bytes]  # Of length one, in 16-bit floats.


vectors = table("vectors", VectorRow)
