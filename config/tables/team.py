"""The task board. A task carries all that a worker needs, so a worker needs no home folder."""

from sqlalchemy import JSON, Boolean, Column, Float, Integer, LargeBinary, Text, UniqueConstraint

from config.tables.base import Instant, link, required, table

tasks = table(
    "tasks",
    required("key", Text, unique=True),
    required("agent", Text, index=True),
    required("specialist", JSON),  # Its file as it stood when the task was given.
    Column("reviewer", JSON(none_as_null=True)),
    required("purpose", Text),
    required("brief", Text),
    Column("project", Text),  # A folder of the workspace.
    required("outside", Boolean),
    Column("channel", Text),
    required("budget", Float),
    required("state", Text, index=True),
    Column("reason", Text),
    required("round", Integer, default=1),
    # No foreign keys: transcripts are forgotten sooner than the board.
    Column("job_id", Integer),
    Column("run_id", Integer),
    Column("report_id", Integer),
    Column("question", Text),
    required("created_at", Instant),
    required("changed_at", Instant),
    Column("ended_at", Instant, index=True),
)

# A task's folder. A file that was given and then deleted keeps its row, without content.
task_files = table(
    "task_files",
    link("task_id", "tasks", nullable=False),
    required("path", Text),
    Column("content", LargeBinary),
    required("executable", Boolean, default=False),
    Column("given_hash", Text),  # Of what it held when the task began.
    required("changed", Boolean),
    UniqueConstraint("task_id", "path"),
)

reviews = table(
    "reviews",
    required("at", Instant),
    link("task_id", "tasks", nullable=False),
    required("round", Integer),
    required("reviewer", Text),
    required("passed", Boolean),
    required("findings", Text),
)
