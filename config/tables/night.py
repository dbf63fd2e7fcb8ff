"""The night shift's list. An item leaves it once the owner has been told of its end."""

from sqlalchemy import Boolean, Column, Integer, Text

from config.tables.base import Instant, required, table

night_items = table(
    "night_items",
    required("agent", Text),
    required("brief", Text),
    required("outside", Boolean),
    required("state", Text),
    required("attempts", Integer, default=0),
    Column("task_id", Integer),  # No foreign key: a task can be forgotten on its own.
    Column("held_by", Text),  # Why the last night did not reach it.
    required("news", Boolean, default=False),  # The next report names it.
    required("listed_at", Instant),
)
