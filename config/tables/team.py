"""The task board. A task carries all that a worker needs, so a worker needs no home folder."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint

from config.tables.base import Col, Row, column, link, table


class TaskRow(Row):
    key: Col[str] = column(unique=True)
    agent: Col[str] = column(index=True)
    specialist: Col[Any]  # Its file as it stood when the task was given.
    reviewer: Col[Any | None]
    purpose: Col[str]
    brief: Col[str]
    project: Col[str | None]  # A folder of the workspace.
    outside: Col[bool]
    channel: Col[str | None]
    budget: Col[float]
    state: Col[str] = column(index=True)
    reason: Col[str | None]
    round: Col[int] = column(default=1)
    # No foreign keys: transcripts are forgotten sooner than the board.
    job_id: Col[int | None]
    run_id: Col[int | None]
    report_id: Col[int | None]
    question: Col[str | None]
    created_at: Col[datetime]
    changed_at: Col[datetime]
    ended_at: Col[datetime | None] = column(index=True)


tasks = table("tasks", TaskRow)


class TaskFileRow(Row):
    """A task's folder. A file that was given and then deleted keeps its row, without content."""

    task_id: Col[int] = link("tasks")
    path: Col[str]
    content: Col[bytes | None]
    executable: Col[bool] = column(default=False)
    given_hash: Col[str | None]  # Of what it held when the task began.
    changed: Col[bool]


class PresentFileRow(TaskFileRow):
    """What a query returns that leaves out deleted files."""

    content: Col[bytes]


task_files = table("task_files", TaskFileRow, UniqueConstraint("task_id", "path"))


class ReviewRow(Row):
    at: Col[datetime]
    task_id: Col[int] = link("tasks")
    round: Col[int]
    reviewer: Col[str]
    passed: Col[bool]
    findings: Col[str]


reviews = table("reviews", ReviewRow)
