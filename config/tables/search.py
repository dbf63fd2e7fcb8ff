"""The search index. Its full-text part differs by database, and is made by the migration."""

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Text,
    UniqueConstraint,
)

from config.tables.base import Instant, required, table

FULL_TEXT = "passage_terms"
"""SQLite's FTS5 table, and how the names of its shadow tables begin."""

# Entries, the conversation and imported messages. The last of these are stored nowhere else.
passages = table(
    "passages",
    required("ref", Text, unique=True),
    required("at", Instant, index=True),
    required("speaker", Text),
    required("outside", Boolean),
    Column("field", Text, index=True),
    Column("stream", Text),  # The conversation that a message is part of. An entry has none.
    Column("position", Integer),
    Column("imported_id", Text),
    required("text", Text),
    required("terms", Text),
    UniqueConstraint("stream", "imported_id"),
    Index(None, "stream", "position"),
)

vectors = table(
    "vectors",
    Column(
        "passage_id",
        Integer,
        ForeignKey("passages.id", ondelete="CASCADE"),
        nullable=False,
        unique=True,
    ),
    required("model", Text),
    required("of_entry", Boolean),
    required("vector", LargeBinary),  # Of length one, in 16-bit floats.
)
