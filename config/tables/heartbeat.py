"""What may interrupt the owner, which answers are awaited, and how the calendar last stood."""

from sqlalchemy import Boolean, Column, Text, UniqueConstraint

from config.tables.base import PLANNED, Instant, required, table

# All parts that are not empty have to apply. Only `about` takes a model.
urgency_rules = table(
    "urgency_rules",
    required("sender", Text),
    required("words", Text),
    required("about", Text),
    required("at_night", Boolean),
    required("outside", Boolean),
    required("created_at", Instant),
)

followups = table(
    "followups",
    required("who", Text),
    required("subject", Text),
    required("thread", Text),  # The Message-ID of the mail to be answered, or empty.
    required("outside", Boolean),
    required("state", Text, index=True),
    required("created_at", Instant),
    required("due_at", Instant, info=PLANNED),
    Column("settled_at", Instant),
)

# Other people's events as of the last look. The title is for naming one that has gone.
seen_events = table(
    "seen_events",
    required("source", Text),
    required("key", Text),
    required("title", Text),
    required("organizer", Text),
    required("starts_at", Instant, info=PLANNED),
    required("all_day", Boolean),
    UniqueConstraint("source", "key"),
)
