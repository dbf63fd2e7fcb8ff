"""The task board. A task's row says what comes next, so any worker can take it up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from sqlalchemy import select

from bot.agent import quarantine, runs, transcript
from bot.agent.task_kinds import TaskKind
from bot.agent.transcript import Role
from bot.features.team import agents, costs
from bot.features.team.agents import Profile
from bot.scheduler import jobs
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import audit as audit_table
from config.tables import runs as runs_table
from config.tables.team import TaskRow, tasks
from guard import audit, outbox
from guard.payloads import Kind, Message

WORK = TaskKind("work", awaited=True, keeps_result=True)
"""What Ivy delegates."""
MOST_ROUNDS = 3
JOB = "task"
MOST_OPEN = 10
LONGEST_BRIEF = 12_000
ASKED = "asked"
"""The outcome of a run that ended with a question for the owner."""
NO_REVIEW: dict[str, object] = {}
"""In place of a task's reviewer if none was wanted. None means that one was missing."""


class TaskState(StrEnum):
    PROPOSED = "proposed"
    """A base agent's finding. Nothing runs unless the owner accepts it."""
    ACCEPTED = "accepted"
    DISMISSED = "dismissed"
    WORKING = "working"
    WAITING = "waiting"
    """For the owner's answer."""
    REVIEWING = "reviewing"
    PASSED = "passed"
    UNREVIEWED = "unreviewed"
    REJECTED = "rejected"
    FAILED = "failed"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Order:
    specialist: Profile
    brief: str
    budget: float
    """Dollars for all rounds, the reviews included."""
    outside: bool
    """The brief was written with outside text in view, and the owner has not tapped for it."""
    channel: str | None = None
    purpose: str = WORK.purpose
    project: str | None = None
    reviewed: bool = True
    """Otherwise the checks by code alone pass it."""


_OPEN = (
    select(tasks)
    .where(tasks.c.ended_at.is_(None), tasks.c.state != TaskState.PROPOSED)
    .order_by(tasks.c.id)
)


def begin(tx: Tx, key: str, order: Order, source: str) -> TaskRow:
    """Create a task and queue its first round. The same key returns the same task."""
    if earlier := tx.find(tasks, key=key):
        return earlier
    quarantine.refuse(tx, f"agent:{order.specialist.name}")
    if len(open_ones(tx)) >= MOST_OPEN:
        text = _("{count} tasks are open already. Wait for one, or end one with `/stop NUMBER`.")
        raise UserError(text.format(count=MOST_OPEN))
    reviewer = reviewer_of(tx) if order.reviewed else None
    task_id = tx.insert(
        tasks,
        key=key,
        agent=order.specialist.name,
        specialist=order.specialist.model_dump(mode="json"),
        reviewer=(reviewer and reviewer.model_dump(mode="json")) if order.reviewed else NO_REVIEW,
        purpose=order.purpose,
        brief=order.brief,
        project=order.project,
        outside=order.outside,
        channel=order.channel,
        budget=order.budget,
        state=TaskState.WORKING,
        created_at=tx.now,
        changed_at=tx.now,
    )
    tx.derive(f"task:{task_id}", source)
    audit.record(tx, source, "delegated", f"task:{task_id}", order.specialist.name)
    _queue(tx, tx.get(tasks, task_id), f"# Brief\n{order.brief}", outside=order.outside)
    return tx.get(tasks, task_id)


def reviewer_of(tx: Tx) -> Profile | None:
    """Return the reviewer. Without its file, work arrives labelled as unreviewed."""
    there = agents.REVIEWER in agents.files(tx.home)
    return agents.load(tx.home, agents.REVIEWER) if there else None


def most_cost(tx: Tx, specialist: Profile) -> float:
    """Return the most that a task of this specialist can cost, with its reviews."""
    reviewer = reviewer_of(tx)
    return specialist.budget + (reviewer.budget if reviewer else 0)


def answer(tx: Tx, task: TaskRow, text: str, *, source: str, outside: bool) -> None:
    if task.state != TaskState.WAITING:
        raise UserError(_("Task #{id} is not waiting for an answer.").format(id=task.id))
    tx.derive(f"task:{task.id}", source)
    _queue(tx, task, f"# The owner's answer\n{text}", outside=outside)


def _queue(tx: Tx, task: TaskRow, text: str, *, outside: bool) -> None:
    job = jobs.add(tx, f"task:{task.id}:{task.run_id or 0}", JOB, task=task.id)
    task = change(tx, task, job_id=job.id, question=None)
    start_run(tx, task, Profile(**task.specialist), TaskState.WORKING, text, outside=outside)


def start_run(
    tx: Tx, task: TaskRow, who: Profile, state: TaskState, text: str, *, outside: bool
) -> None:
    """Start the specialist's next round, or a review."""
    run_id = runs.start(tx, who.name, job_id=task.job_id)
    allowance = costs.left_for(tx, task, who)
    tx.update(runs_table, run_id, task_id=task.id, tier=who.tier, allowance=allowance)
    message_id = transcript.add(tx, run_id, Role.INPUT, text, outside=outside)
    tx.derive(f"message:{message_id}", f"task:{task.id}")
    change(tx, task, state=state, run_id=run_id, outside=task.outside or outside)


def add_material(tx: Tx, task: TaskRow, text: str, *, outside: bool) -> None:
    """Give a task that has just begun more to work from. Unlike the brief, it asks for nothing."""
    assert task.run_id
    message_id = transcript.add(tx, task.run_id, Role.INPUT, text, outside=outside)
    tx.derive(f"message:{message_id}", f"task:{task.id}")
    change(tx, task, outside=task.outside or outside)


def post_closing(tx: Tx, task: TaskRow, message: Message, kind: Kind = Kind.RESULT) -> None:
    """Post a task's one closing message. After a stop it is a reply, as the owner is waiting."""
    key, kind = f"task:{task.id}:closed", Kind.REPLY if task.state == TaskState.STOPPED else kind
    outbox.post(tx, key, kind, message, channel=task.channel, sources=sources(task))


def sources(task: TaskRow) -> list[str]:
    """Return the sources of a text that shows the task's result."""
    return [f"task:{task.id}", *([f"message:{task.report_id}"] if task.report_id else [])]


def met_its_allowance(tx: Tx, task: TaskRow) -> bool:
    """True if its own budget ended it."""
    refusal = {"event": "call_refused", "subject": f"run:{task.run_id}", "reason": "allowance"}
    return task.reason == "cap_reached" and tx.find(audit_table, **refusal) is not None


def met_a_cap(tx: Tx, task: TaskRow) -> bool:
    """True if one of the owner's caps ended it, which says nothing about the task."""
    return task.reason == "cap_reached" and not met_its_allowance(tx, task)


def change(tx: Tx, task: TaskRow, **values: object) -> TaskRow:
    tx.update(tasks, task.id, changed_at=tx.now, **values)
    return tx.get(tasks, task.id)


def open_ones(tx: Tx) -> Sequence[TaskRow]:
    return tx.rows(_OPEN)


def proposed(tx: Tx) -> Sequence[TaskRow]:
    """Return the tasks that wait for the owner to accept or dismiss them."""
    return tx.rows(select(tasks).filter_by(state=TaskState.PROPOSED).order_by(tasks.c.id))


def by_id(tx: Tx, task_id: int) -> TaskRow:
    if not (task := tx.find(tasks, id=task_id)):
        raise UserError(_("There is no task #{id}. /tasks lists them.").format(id=task_id))
    return task


def of_run(tx: Tx, run_id: int) -> TaskRow:
    task_id = tx.get(runs_table, run_id).task_id
    assert task_id
    return tx.get(tasks, task_id)


def runs_of(tx: Tx, task: TaskRow, agent: str | None = None) -> list[int]:
    query = select(runs_table.c.id).filter_by(
        task_id=task.id, **({"agent": agent} if agent else {})
    )
    return [run_id for (run_id,) in tx.rows(query.order_by(runs_table.c.id))]


def steps_of(tx: Tx, task: TaskRow) -> list[transcript.Block]:
    """Return all that the specialist has been told and has done, over all rounds."""
    run_ids = runs_of(tx, task, task.agent)
    return [block for run_id in run_ids for block in transcript.of_run(tx, run_id)]


def has_outside_text(tx: Tx, task: TaskRow) -> bool:
    """True if it was given or has read any. The row learns of the latter as a round ends."""
    return bool(task.outside or any(step.outside for step in steps_of(tx, task)))


def instructions(tx: Tx, task: TaskRow) -> list[transcript.Block]:
    """Return the brief and the owner's answers, without what a review has sent back."""
    run_ids = runs_of(tx, task, task.agent)
    answered = [b for a, b in pairwise(run_ids) if tx.get(runs_table, a).outcome == ASKED]
    firsts = (transcript.of_run(tx, run_id)[:1] for run_id in (*run_ids[:1], *answered))
    return [block for first in firsts for block in first]


def label(task: TaskRow) -> str:
    return {
        TaskState.PROPOSED: _("proposed"),
        TaskState.ACCEPTED: _("accepted"),
        TaskState.DISMISSED: _("dismissed"),
        TaskState.WORKING: _("being worked on"),
        TaskState.WAITING: _("waiting for your answer"),
        TaskState.REVIEWING: _("in review"),
        TaskState.PASSED: _("passed review") if task.reviewer else _("done"),
        TaskState.UNREVIEWED: _("unreviewed"),
        TaskState.REJECTED: _("did not pass review"),
        TaskState.FAILED: _("failed"),
        TaskState.STOPPED: _("stopped"),
    }[TaskState(task.state)]


def headline(brief: str) -> str:
    """Return the start of the goal, as plain text."""
    first = brief.strip().partition("\n")[0].removeprefix("Goal:").removeprefix("Ziel:")
    goal = first.partition(". ")[0].strip()
    return str(goal if len(goal) <= 80 else f"{goal[:79]}…")


def work_done(tx: Tx, task: TaskRow) -> str:
    """Return a sentence for the owner that counts its tool calls."""
    receipts = (runs.receipt(tx, run_id) for run_id in runs_of(tx, task, task.agent))
    calls = Counter(tool for receipt in receipts for tool, _outcome in receipt.tools)
    listed = ", ".join(f"{count} × `{tool}`" for tool, count in calls.items())
    return _("Its steps: {tools}.").format(tools=listed) if calls else ""
