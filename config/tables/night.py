"""The night shift's list. An item leaves it once the owner has been told of its end."""

from datetime import datetime

from config.tables.base import Col, Row, column, table


class NightItemRow(Row):
    agent: Col[str]
    brief: Col[str]
    outside: Col[bool]
    state: Col[str]
    attempts: Col[int] = column(default=0)
    task_id: Col[int | None]  # No foreign key: a task can be forgotten on its own.
    held_by: Col[str | None]  # Why the last night did not reach it.
    news: Col[bool] = column(default=False)  # The next report names it.
    listed_at: Col[datetime]


night_items = table("night_items", NightItemRow)
