"""The task board, and each task with its review rounds and deliverables."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from aiohttp import web
from sqlalchemy import func, select

from bot.admin.console import params, routes
from bot.agent import quarantine
from bot.features.oversight import findings
from bot.features.team import costs, reports, tasks
from bot.pipeline.intake import LONGEST_INPUT
from config.core import Tx
from config.errors import UserError
from config.i18n import _, number
from config.tables import messages, outbox, runs
from config.tables.team import TaskRow, reviews, task_files
from config.tables.team import tasks as tasks_table
from guard import secrets

_LONGEST_ANSWER = LONGEST_INPUT - 100  # The command goes in front of it.
_IS_MADE = task_files.c.changed & task_files.c.content.is_not(None)


def _board(tx: Tx, query: routes.Query) -> dict[str, Any]:
    ended, before = params.newest(
        tx, select(tasks_table).where(tasks_table.c.ended_at.is_not(None)), query
    )
    running = tasks.open_ones(tx)
    asking = [task for task in running if task.state == tasks.TaskState.WAITING]
    groups: dict[str, Sequence[TaskRow]] = {
        _("Waiting for you"): [*asking, *tasks.proposed(tx)[-params.PAGE :]],
        _("With the team"): [task for task in running if task not in asking],
        _("Finished"): ended,
    }
    listed = {name: [_summary(tx, task) for task in rows] for name, rows in groups.items() if rows}
    return {"groups": listed, "before": before}


def _summary(tx: Tx, task: TaskRow) -> dict[str, Any]:
    return {
        "task": task,
        "headline": tasks.headline(task.brief),
        "label": tasks.label(task),
        "cost": costs.in_words(costs.spent(tx, task)),
    }


def _task(tx: Tx, query: routes.Query) -> dict[str, Any]:
    task = tasks.by_id(tx, params.number_in(query))
    report = tx.find(messages, id=task.report_id) if task.ended_at and task.report_id else None
    work, _handover = reports.split_report(report.text if report else "")
    closed = tx.find(outbox, key=f"task:{task.id}:closed")
    size = func.length(task_files.c.content).label("size")
    made = select(task_files.c.id, task_files.c.path, size).filter_by(task_id=task.id)
    return {
        **_summary(tx, task),
        "is_open": task in tasks.open_ones(tx),
        "commands": _commands(tx, task),
        "report": secrets.redact(work, tx.settings),
        "files": tx.rows(made.where(_IS_MADE).order_by(task_files.c.path)),
        "archive_id": closed.payload.get("file_id") if closed else None,
        "reviews": tx.rows(select(reviews).filter_by(task_id=task.id).order_by(reviews.c.id)),
        "runs": tx.rows(select(runs).filter_by(task_id=task.id).order_by(runs.c.id)),
    }


def _commands(tx: Tx, task: TaskRow) -> dict[str, str]:
    """Return commands by label. A finding's own buttons work only once a chat has shown them."""
    if any(each.task_id == task.id for each in quarantine.every(tx)):
        return {_("Lift"): f"tasks lift {task.id}"}
    verbs = zip(findings.buttons(task), ("accept", "dismiss"), strict=False)
    return {button.label: f"tasks {verb} {task.id}" for button, verb in verbs}


async def _answer(form: routes.Form) -> None:
    """Answer a task's question. It is checked here, so that a refused form keeps its text."""
    with form.core.read() as tx:
        task = tasks.by_id(tx, params.number_in(form))
    if task.state != tasks.TaskState.WAITING:
        raise UserError(_("Task #{id} is not waiting for an answer.").format(id=task.id))
    if not 0 < len(answer := form["answer"].strip()) <= _LONGEST_ANSWER:
        text = _("The text must have 1 to {count} characters.")
        raise UserError(text.format(count=number(_LONGEST_ANSWER)))
    await form.say(f"/tasks answer {task.id} {answer}")


async def _deliverable(request: web.Request) -> web.Response:
    """Serve a task's file as a download: its HTML must not run under Ivy's address."""
    wanted = select(task_files).filter_by(id=params.number_in(request.query)).where(_IS_MADE)
    with request.app[routes.CONSOLE].core.read() as tx:
        file = tx.first(wanted)
    if not file or file.content is None:
        raise web.HTTPNotFound(text=_("That file is no longer there."))
    name = quote(PurePosixPath(file.path).name, safe="")
    return web.Response(
        body=reports.defused(file.path, bytes(file.content)),
        content_type="application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
    )


ROUTES = [
    routes.page("tasks", _board),
    routes.page("task", _task, section="tasks"),
    routes.action("answer-task", _answer),
    web.get("/deliverable", _deliverable),
]
