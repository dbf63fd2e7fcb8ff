"""Ending a task: one message with the work, its verdict and its cost, and a handover."""

from collections.abc import Sequence

from sqlalchemy import select

from bot.agent import runs
from bot.agent.feature import kind_of
from bot.agent.runs import agent_title
from bot.features.team import lessons, projects, reports, tasks
from bot.features.team.tasks import TaskState
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Tx
from config.i18n import _
from config.tables import jobs as jobs_table
from config.tables import runs as runs_table
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table
from guard import audit, outbox
from guard.payloads import Kind, Message
from guard.text import literal

_ABANDONED = (
    select(tasks_table)
    .join(jobs_table, jobs_table.c.id == tasks_table.c.job_id)
    .where(tasks_table.c.ended_at.is_(None), jobs_table.c.state == JobState.FAILED)
)


def close(tx: Tx, task: TaskRow, state: TaskState, reason: str, why: str = "") -> None:
    """End a task and deliver it. `reason` is a code for the receipt, `why` Markdown."""
    task = _end(tx, task, state, reason)
    work, note = reports.report_of(tx, task)
    # A round that broke off leaves the answer that was sent back, which is known to be faulty.
    is_faulty = state in (TaskState.FAILED, TaskState.STOPPED) and task.round > 1
    work = "" if is_faulty else reports.corrected(tx, task, work)
    lessons.hand_over(tx, task, note)
    _deliver(tx, task, why, work)
    if task.project:
        projects.hand_back(tx, task)


def stop_for_forgetting(tx: Tx, task: TaskRow) -> None:
    """Stop a task that holds something being forgotten, without repeating any of it."""
    _end(tx, task, TaskState.STOPPED, "forgotten")
    text = _("⏹ Task #{id} is stopped, as it held something that you had me forget.")
    message = Message(text=text.format(id=task.id))
    outbox.post(tx, f"task:{task.id}:closed", Kind.REPLY, message, channel=task.channel)


def _end(tx: Tx, task: TaskRow, state: TaskState, reason: str) -> TaskRow:
    assert task.run_id  # Only a proposed task has none.
    assert task.job_id
    if tx.get(runs_table, task.run_id).ended_at is None:
        runs.end(tx, task.run_id, reason)
    if (job := tx.get(jobs_table, task.job_id)).state in jobs.UNFINISHED:
        if state is TaskState.STOPPED:
            jobs.end(tx, job, JobState.SKIPPED, reason)
        else:
            jobs.end(tx, job, JobState.DONE)
    rejected_by = state is TaskState.REJECTED and reason.removeprefix("rejected_by_")
    audit.record(tx, rejected_by or task.agent, f"task_{state}", f"task:{task.id}", reason)
    outside = tasks.has_outside_text(tx, task)
    values = {"state": state, "reason": reason, "outside": outside, "question": None}
    return tasks.change(tx, task, ended_at=tx.now, **values)


def abandoned(tx: Tx) -> Sequence[TaskRow]:
    """Return the open tasks whose job was given up on."""
    return tx.rows(_ABANDONED)


def give_up(tx: Tx, task: TaskRow) -> None:
    close(tx, task, TaskState.FAILED, "crashed", _("It crashed three times. See my log."))


def _deliver(tx: Tx, task: TaskRow, why: str, work: str) -> None:
    sign = {TaskState.PASSED: "✅", TaskState.STOPPED: "⏹"}.get(TaskState(task.state), "⚠️")
    title = _("Task #{id}, {agent}: {label}").format(
        id=task.id, agent=agent_title(task.agent), label=tasks.label(task)
    )
    file_id = reports.file_of(tx, task)
    partial = file_id and task.state in (TaskState.FAILED, TaskState.STOPPED)
    blocks = [
        f"{sign} **{title}**\n{literal(tasks.headline(task.brief))}",
        why,
        _("What it had made so far is attached, unchecked.") if partial else "",
        work,
        reports.refusal_notice(tx, task),
        _verdict(tx, task),
    ]
    message = Message(
        text="\n\n".join(filter(None, blocks)),
        title=title,
        file_id=file_id,
        outside=task.outside,
    )
    (kind_of(tx, task).deliver or tasks.post_closing)(tx, task, message)


def _verdict(tx: Tx, task: TaskRow) -> str:
    cost = reports.cost_line(tx, task)
    if task.state != TaskState.PASSED or not task.reviewer:
        return cost
    text = _("Passed by {reviewer} in round {round}.")
    return f"{text.format(reviewer=agent_title(task.reviewer['name']), round=task.round)} {cost}"
