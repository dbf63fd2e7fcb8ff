"""The records of tasks, with their files, reviews, steps and results."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, cast, exists, literal, select

from bot.agent import feature
from bot.agent.record import Excerpt, Record, Refs, StoredItem
from bot.features.team import closing, reports, tasks
from bot.memory.forgetting import lineage, words
from bot.memory.forgetting.catalogue import having, ids, kind_of, refs_to, rows_of
from config.core import Tx
from config.i18n import _
from config.tables import outbox, runs
from config.tables.team import TaskFileRow, TaskRow, reviews, task_files
from config.tables.team import tasks as table
from guard import text

_CLOSING_KEYS = select(literal("task:") + cast(table.c.id, Text) + ":closed")
_UNDER_WAY = select(table.c.id).where(table.c.ended_at.is_(None))


def _has_deliverable(tx: Tx) -> ColumnElement[bool]:
    purposes = [kind.purpose for kind in feature.task_kinds(tx) if kind.keeps_result]
    made_files = exists().where(task_files.c.task_id == table.c.id, task_files.c.changed)
    return table.c.purpose.in_(purposes) & (table.c.report_id.is_not(None) | made_files)


def _keeps(tx: Tx) -> dict[str, Select[Any]]:
    delivers = _has_deliverable(tx)
    return {
        "task": select(table.c.id).where(delivers),
        "message": select(table.c.report_id).where(delivers),
        "outbox": select(outbox.c.id).where(outbox.c.key.in_(_CLOSING_KEYS.where(delivers))),
        "run": select(runs.c.id).where(runs.c.task_id.in_(_UNDER_WAY)),
    }


def _deliverables(tx: Tx) -> Iterator[StoredItem]:
    listed = select(table.c.id, table.c.ended_at, table.c.brief, table.c.outside)
    for row in tx.rows(listed.where(_has_deliverable(tx), table.c.ended_at.is_not(None))):
        yield StoredItem(f"task:{row.id}", row.ended_at, tasks.headline(row.brief), row.outside)


def _reporting(tx: Tx, refs: Refs) -> dict[str, TaskRow]:
    """Return the steps among `refs` that are an ended task's result, each with its task."""
    wanted = "id", "report_id", "purpose", "ended_at"
    found = having(tx, table.c.report_id, ids(refs, "message"), *wanted)
    return {f"message:{task.report_id}": task for task in found if task.ended_at}


def _groups(tx: Tx, refs: Refs) -> Iterator[tuple[str, str]]:
    steps = rows_of(tx, refs, "message", "id", "run_id")
    its_runs = having(tx, runs.c.id, {row.run_id for row in steps if row.run_id}, "id", "task_id")
    task_of = {run.id: run.task_id for run in its_runs if run.task_id}
    under_way = {task.id for task in tx.rows(_UNDER_WAY)}
    for row in steps:
        if task_id := task_of.get(row.run_id):
            yield f"message:{row.id}", f"task:{task_id}"
            if task_id in under_way:
                yield f"message:{row.id}", f"task_notes:{task_id}"
    sent = {row.key: row.id for row in rows_of(tx, refs, "outbox", "id", "key")}
    for report, task in _reporting(tx, refs).items():
        if not feature.kind_of(tx, task).is_message:
            yield report, f"result:{task.id}"
            if delivery := sent.get(f"task:{task.id}:closed"):
                yield f"outbox:{delivery}", report


def _parcels(tx: Tx, refs: Refs) -> Iterator[str]:
    """Yield the stored files into which the tasks' own files among `refs` were packed."""
    rows = rows_of(tx, refs, "task_file", "task_id", "changed")
    made = lineage.derived(tx, refs_to("task", (row.task_id for row in rows if row.changed)))
    return (ref for ref in made if kind_of(ref) == "file")


def _stop_affected(tx: Tx, refs: Refs) -> None:
    for task in tasks.open_ones(tx):
        steps = (f"message:{step.head.id}" for step in tasks.steps_of(tx, task))
        if any(ref in refs for ref in (f"task:{task.id}", *steps)):
            closing.stop_for_forgetting(tx, task)


def _stop_all(tx: Tx, made_at: datetime) -> Iterator[str]:
    for task in tasks.open_ones(tx):
        yield _task_line(task)
        closing.close(tx, task, tasks.TaskState.STOPPED, "restored")


def _task_line(row: TaskRow) -> str:
    return _("Task #{id}: {text}").format(id=row.id, text=text.literal(tasks.headline(row.brief)))


def _file_line(tx: Tx, row: TaskFileRow, excerpt: Excerpt) -> str:
    content = excerpt(words.within(bytes(row.content or b"")))
    return _("File: {text}").format(text=f"{text.literal(row.path)} – {content}")


RECORDS = (
    Record(
        "task",
        table,
        "brief question project",
        "key agent specialist reviewer purpose channel state reason",
        noun=lambda: _("Task"),
        line=lambda tx, row, excerpt: _task_line(row),
        own=True,
        groups=_groups,
        dictated=True,
        may_differ=True,
        on_forget=_stop_affected,
        expired=lambda tx, cutoff: table.c.ended_at < cutoff,
        keeps=_keeps,
        stored=_deliverables,
        plural=lambda: _("Tasks"),
        unfinished=table.c.ended_at.is_(None),
        on_restore=_stop_all,
    ),
    Record(
        "task_file",
        task_files,
        "path content",
        "given_hash",
        line=_file_line,
        outside=lambda row: True,
        part_of=task_files.c.task_id,
        file=("path", "content"),
        copies=_parcels,
    ),
    Record("review", reviews, "findings", "reviewer", part_of=reviews.c.task_id),
    # Items of a card that have no rows of their own.
    Record(
        "result",
        table,
        line=lambda tx, row, excerpt: _("Result of task #{id}: {text}").format(
            id=row.id, text=excerpt(reports.work_of(tx, row))
        ),
        results=lambda tx, refs: {
            step: f"task:{task.id}" for step, task in _reporting(tx, refs).items()
        },
    ),
    Record(
        "task_notes",
        table,
        line=lambda tx, row, excerpt: _("My notes for task #{id}, which then stops").format(
            id=row.id
        ),
        outside=lambda row: False,
    ),
)
