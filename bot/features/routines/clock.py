"""The runs of routines: starting them when due, checking their results, and delivering them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import cast

from sqlalchemy import bindparam, select

from bot.agent import runs
from bot.agent.models.prompt import PASSING, FailureCause
from bot.agent.task_kinds import Fault, TaskKind
from bot.agent.tool import NOTHING_TO_ADD, CallOutcome
from bot.features.routines import files, orders, register, unattended
from bot.features.routines.files import Expected
from bot.features.team import agents, folder, reports, tasks
from bot.features.team.tasks import TaskState
from bot.scheduler.schedule import Recurring, latest_until
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables.routines import (
    ActiveRoutineRow,
    OccurrenceRow,
    RoutineRow,
    occurrences,
    routines,
)
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table
from guard import audit, isolation
from guard.payloads import Message
from guard.text import literal

MOST_FAILURES = 3
_LATE = timedelta(minutes=10)


class RoutineOutcome(StrEnum):
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    NOT_STARTED = "not_started"
    """Its file or its agent could not be used."""
    BUSY = "busy"
    """Skipped, since the run before it was still open."""
    OVERTAKEN = "overtaken"
    """Skipped, with any that followed it, since a later one was due already."""


_OUTAGES = (*PASSING, FailureCause.QUOTA)
_DUE = select(routines).where(routines.c.due_at <= bindparam("now")).order_by(routines.c.due_at)
_OUTCOMES: dict[str, RoutineOutcome] = {
    TaskState.PASSED: RoutineOutcome.DONE,
    TaskState.UNREVIEWED: RoutineOutcome.DONE,
    TaskState.STOPPED: RoutineOutcome.STOPPED,
}
# Forgetting ends or deletes a task without a closing message.
_CUT_SHORT = (
    select(occurrences)
    .outerjoin(tasks_table, tasks_table.c.id == occurrences.c.task_id)
    .where(occurrences.c.outcome == RoutineOutcome.OPEN)
    .where(tasks_table.c.id.is_(None) | tasks_table.c.ended_at.is_not(None))
)


def answer_in(work: str) -> str:
    """Return the answer for the owner, which is empty if there is nothing to report."""
    text = work.strip()
    return "" if text.strip("*`. ").lower() == NOTHING_TO_ADD else text.removesuffix(NOTHING_TO_ADD)


def missing_results(tx: Tx, task: TaskRow, work: str) -> list[str]:
    """Return a sentence for each declared result that the receipts do not show."""
    if not (occurrence := tx.find(occurrences, task_id=task.id)):
        return []
    expected = Expected(**occurrence.expected)
    made = [row.path.lower() for row in folder.made(tx, task) if row.content]
    called = {
        tool
        for run_id in tasks.runs_of(tx, task, task.agent)
        for tool, outcome in runs.receipt(tx, run_id).tools
        if outcome in (CallOutcome.READ, CallOutcome.CHANGED)
    }
    silent = expected.message == "always" and not answer_in(work)
    return [
        *([_("The routine left no message.")] if silent else []),
        *(
            _("The file {name} does not exist.").format(name=name)
            for name in expected.files
            if not any(path == name.lower() or fnmatchcase(path, name.lower()) for path in made)
        ),
        *(
            _("No call of {tool} succeeded.").format(tool=tool)
            for tool in expected.calls
            if tool not in called
        ),
    ]


async def faults(core: Core, task: TaskRow, work: str) -> list[Fault]:
    with core.read() as tx:
        texts = missing_results(tx, task, work)
    mistake = "Left out a result that the routine declares"
    return [Fault(text, mistake, "Follow the whole brief.") for text in texts]


def has_work(tx: Tx) -> bool:
    return bool(
        register.is_stale(tx)
        or (tx.rows(_DUE, now=tx.now) and _has_room(tx))
        or tx.rows(_CUT_SHORT)
    )


def carry_out(tx: Tx) -> None:
    register.refresh(tx)
    for occurrence in tx.rows(_CUT_SHORT):
        tx.update(occurrences, occurrence.id, outcome=RoutineOutcome.STOPPED)
        if task := tx.find(tasks_table, id=occurrence.task_id):
            _drop_identity(tx, task)
    for routine in cast(Sequence[ActiveRoutineRow], tx.rows(_DUE, now=tx.now)):
        if _has_room(tx):  # Otherwise it stays due.
            with isolation.isolated(tx, __name__):
                _start_if_free(tx, routine)


def start(tx: Tx, routine: RoutineRow, key: str, due_at: datetime) -> TaskRow:
    """Begin a run with the budget in its file. Raises UserError before it changes anything."""
    definition = files.load(tx.home, routine.file)
    order = orders.order(tx, routine.file, definition, due_at)
    task = tasks.begin(tx, key, order, f"routine:{routine.id}")
    _record(
        tx, routine, key, due_at, RoutineOutcome.OPEN, task_id=task.id, expected=definition.expected
    )
    return task


def under_way(tx: Tx, routine: RoutineRow) -> OccurrenceRow | None:
    """Return the routine's open occurrence, if any."""
    return tx.find(occurrences, routine_id=routine.id, outcome=RoutineOutcome.OPEN)


def finished(tx: Tx, task: TaskRow, message: Message) -> None:
    """Record how a run ended, and post its result unless there is nothing to report."""
    _drop_identity(tx, task)
    if not (occurrence := tx.find(occurrences, task_id=task.id)):
        return tasks.post_closing(tx, task, message)
    routine = tx.get(routines, occurrence.routine_id)
    outcome = _OUTCOMES.get(task.state, RoutineOutcome.FAILED)
    tx.update(occurrences, occurrence.id, outcome=outcome)
    text, work = message.text, answer_in(reports.work_of(tx, task))
    refused = reports.refusal_notice(tx, task)
    if outcome is RoutineOutcome.FAILED and unattended.was_cut_off(tx, task, _OUTAGES):
        # That passes by itself, so it pauses nothing, and is news only once.
        if not (message.file_id or refused) and _repeats_the_last(tx, occurrence, task):
            return None
    elif outcome is RoutineOutcome.FAILED:
        text += _count_failure(tx, routine)
    elif outcome is RoutineOutcome.DONE:
        tx.update(routines, routine.id, failures=0)
        if not (work or message.file_id or refused):
            return audit.record(tx, task.agent, "routine_silent", f"task:{task.id}")
    if task.state == TaskState.PASSED:
        work = reports.corrected(tx, task, work)
        blocks = (f"🔁 {register.title(routine.file)}", work, refused, reports.cost_line(tx, task))
        text = "\n\n".join(filter(None, blocks))
    late = task.created_at - occurrence.due_at > _LATE
    changed = {"text": text, "due_at": occurrence.due_at if late else None}
    return tasks.post_closing(tx, task, message.model_copy(update=changed))


def _has_room(tx: Tx) -> bool:
    return len(tasks.open_ones(tx)) < tasks.MOST_OPEN


def _start_if_free(tx: Tx, routine: ActiveRoutineRow) -> None:
    due_at = latest_until(Recurring(routine.rule), tx.now, tx.settings.timezone) or routine.due_at
    tx.update(routines, routine.id, due_at=register.next_run(tx, routine.rule))
    if routine.due_at < due_at:
        _record(
            tx, routine, _key(routine, routine.due_at), routine.due_at, RoutineOutcome.OVERTAKEN
        )
    if tx.find(occurrences, key=(key := _key(routine, due_at))):  # The clock was set back.
        return
    if under_way(tx, routine):
        _record(tx, routine, key, due_at, RoutineOutcome.BUSY)
        return
    try:
        start(tx, routine, key, due_at)
    except (UserError, OSError) as error:
        _record(tx, routine, key, due_at, RoutineOutcome.NOT_STARTED)
        # The first failure and the pause are news; a repeat in between is not.
        if (paused := _count_failure(tx, routine)) or not routine.failures:
            text = _("⚠️ The routine {name} could not start. {why}")
            text = text.format(name=register.title(routine.file), why=literal(str(error)))
            unattended.report(tx, key, Message(text=text + paused), [f"routine:{routine.id}"])


def _key(routine: RoutineRow, due_at: datetime) -> str:
    return f"routine:{routine.id}:{due_at:%Y-%m-%dT%H:%M}"


def _record(
    tx: Tx, routine: RoutineRow, key: str, due_at: datetime, outcome: RoutineOutcome, **more: object
) -> None:
    if not tx.find(occurrences, key=key):
        values = {"routine_id": routine.id, "due_at": due_at, "expected": {}, **more}
        tx.insert(occurrences, key=key, outcome=outcome, **values)


def _repeats_the_last(tx: Tx, occurrence: OccurrenceRow, task: TaskRow) -> bool:
    """True if the run before failed likewise. One that the owner asked for never counts."""
    earlier = select(occurrences.c.task_id).filter_by(routine_id=occurrence.routine_id)
    earlier = earlier.where(occurrences.c.task_id < task.id).order_by(occurrences.c.id.desc())
    last = tx.find(tasks_table, id=tx.value(earlier.limit(1)) or 0, reason=task.reason)
    if not last or ":inbox:" in occurrence.key:
        return False
    return tasks.met_a_cap(tx, last) == tasks.met_a_cap(tx, task)


def _count_failure(tx: Tx, routine: RoutineRow) -> str:
    """Count a failure, pause after too many, and return what to add to the message."""
    tx.update(routines, routine.id, failures=routine.failures + 1)
    if routine.paused or routine.failures + 1 < MOST_FAILURES:
        return ""
    register.pause(tx, routine, "clock")
    text = _("⏸ It failed three times running, so I paused it. To go on: `/routines resume {name}`")
    return f"\n\n{text.format(name=files.name_of(routine.file))}"


def _drop_identity(tx: Tx, task: TaskRow) -> None:
    """Delete the worker's copy of Ivy's identity, which would outlive edits to USER.md."""
    if task.agent == agents.IVY_AT_WORK:
        tx.update(tasks_table, task.id, specialist={**task.specialist, "text": ""})


KIND = TaskKind(
    orders.PURPOSE,
    is_message=True,
    over_budget=lambda: _("The next step could have gone over the `budget` in the routine's file."),
    check=faults,
    deliver=finished,
)
