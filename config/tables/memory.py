"""Memory. Triggers keep machines from changing the owner's entries and ratings."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, Text, UniqueConstraint

from config.tables.base import Instant, link, required, table

memories = table(
    "memories",
    required("kind", Text),
    required("text", Text),
    Column("reason", Text),  # Why a decision was taken.
    Column("alternatives", Text),
    Column("advice", Text),  # The rule that follows from an anti-pattern.
    Column("progress", Text),  # Of an episode.
    required("severity", Integer, default=1),
    Column("topic", Text, index=True),  # Of two entries on one topic, the newer holds.
    Column("field", Text),  # The specialist whose lesson it is. Without one it is personal.
    required("lifetime", Text),
    required("trust", Text),
    required("writer", Text),
    required("state", Text),
    Column("replaced_by", Integer, index=True),
    required("gist", Text, index=True),  # A hash that rewordings share.
    Column("quote_hash", Text, index=True),
    required("times", Integer, default=1),
    required("created_at", Instant, index=True),
    required("confirmed_at", Instant),
    required("changed_at", Instant),
    Index(None, "kind", "state", "lifetime"),
    Index(None, "kind", "state", "confirmed_at"),
)

# Whom or what an entry is about. Entries with a name in common are linked through it.
mentions = table(
    "mentions",
    link("memory_id", "memories", nullable=False),
    required("name", Text, index=True),
)

# The daily log: handovers, decisions and changes of settings.
journal = table(
    "journal",
    required("at", Instant, index=True),
    required("kind", Text),
    required("agent", Text),
    required("author", Text),
    required("text", Text),
    required("outside", Boolean, default=False),
    Column("progress", Text),
    Column("used", JSON(none_as_null=True)),  # The ids of the entries that a handover names.
    Index(None, "agent", "kind", "id"),
)

# What memory gave to a run.
supplies = table(
    "supplies",
    link("run_id", "runs", nullable=False),
    required("ref", Text, index=True),
    required("how", Text),
)

ratings = table(
    "ratings",
    required("at", Instant),
    required("subject", Text),
    required("rater", Text),
    required("good", Boolean),
    UniqueConstraint("subject", "rater"),
)

# What was forgotten, as references alone, so that it can be forgotten again in a restored backup.
forgettings = table(
    "forgettings",
    required("at", Instant),
    required("refs", JSON),
)
