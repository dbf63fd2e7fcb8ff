"""What the owner has put into quarantine."""

from sqlalchemy import Integer, Text

from config.tables.base import Instant, required, table

quarantines = table(
    "quarantines",
    required("at", Instant),
    required("subject", Text, unique=True),  # `agent:NAME`, `skill:NAME` or `server:NAME`.
    required("task_id", Integer),  # The finding. No foreign key: a quarantine outlives it.
)
