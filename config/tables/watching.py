"""What the owner follows, what has been seen there, and the predictions that hang on it."""

from sqlalchemy import JSON, Boolean, Column, Integer, Text, UniqueConstraint

from config.tables.base import PLANNED, Instant, link, required, table

watches = table(
    "watches",
    required("kind", Text),
    required("target", Text),  # An address or a query.
    required("hours", Integer),
    required("outside", Boolean),
    required("due_at", Instant, info=PLANNED),
    Column("read_at", Instant),  # None until a look has set the baseline.
    required("failures", Integer, default=0),  # In a row.
    Column("removed_at", Instant),
)

sightings = table(
    "sightings",
    link("watch_id", "watches", nullable=False),
    required("hash", Text),
    UniqueConstraint("watch_id", "hash"),
)

predictions = table(
    "predictions",
    link("watch_id", "watches", nullable=False),
    required("statement", Text),
    required("outside", Boolean),
    required("percent", Integer),
    Column("reason", Text),
    required("history", JSON),  # Earlier percentages, oldest first.
    required("changed_at", Instant),
    Column("removed_at", Instant),
)
