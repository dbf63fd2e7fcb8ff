"""The tables of routines. What a routine does is in its file; here is how it stands."""

from sqlalchemy import JSON, Boolean, Column, Integer, Text

from config.tables.base import PLANNED, Instant, link, required, table

routines = table(
    "routines",
    required("file", Text, unique=True),
    required("hash", Text),
    required("gone", Boolean, default=False),  # The row stays, for Undo and editors that rename.
    Column("rule", Text),  # None while the file is gone or cannot be used.
    required("readings", JSON, default={}),  # Rules, by the hash of the words that they came from.
    Column("zone", Text),
    Column("due_at", Instant, info=PLANNED),  # None unless it is active.
    required("paused", Boolean, default=False),
    required("failures", Integer, default=0),  # In a row.
)

occurrences = table(
    "occurrences",
    required("key", Text, unique=True),
    link("routine_id", "routines", nullable=False),
    required("due_at", Instant, info=PLANNED),
    Column("task_id", Integer, index=True),  # No foreign key: a task may be forgotten.
    required("expected", JSON),
    required("outcome", Text, index=True),
)
