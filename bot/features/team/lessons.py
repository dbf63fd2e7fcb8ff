"""What a task leaves in memory: its handover, and warnings for the specialist's later work."""

import re
from contextlib import suppress

from bot.agent.feature import kind_of
from bot.features.team import tasks
from bot.features.team.tasks import TaskState
from bot.memory import entries, handovers, journal, learning, retrievals
from bot.memory.entries import Draft
from bot.memory.kinds import Kind, Progress, Trust
from config.core import Tx
from config.errors import UserError
from config.refs import parse_ref
from config.tables import runs
from config.tables.team import TaskRow

_PROGRESS: dict[str, Progress] = {
    TaskState.PASSED: Progress.DONE,
    TaskState.UNREVIEWED: Progress.DONE,
    TaskState.STOPPED: Progress.OPEN,
}
_MISTAKES = {
    "step_limit": (
        "Ran out of steps before handing anything in.",
        "Plan few steps, call tools together, and answer before the last step.",
    ),
    "repeated_call": (
        "Was ended for repeating a tool call.",
        "Use the first result; after an error, change the call or report it.",
    ),
    "cap_reached": (
        "Used up the task's budget before it was done.",
        "Read only what the brief needs, and hand in early.",
    ),
    TaskState.REJECTED: (
        "Still had faults after the last round of review.",
        "Put every finding right, and check the work against the brief.",
    ),
}


def hand_over(tx: Tx, task: TaskRow, note: str) -> None:
    """Write an ended task's handover to the journal, and learn from it."""
    run_ids = tasks.runs_of(tx, task)
    given = retrievals.entry_ids(tx, run_ids)
    receipt = handovers.work_done(tx, [tx.get(runs, run_id) for run_id in run_ids])
    progress = _PROGRESS.get(task.state, Progress.STUCK)
    line = journal.hand_over(
        tx,
        task.agent,
        f"Task #{task.id} {task.state}: {tasks.headline(task.brief)}. {note or receipt}".strip(),
        progress,
        author=journal.MODEL if note else journal.ENGINE,
        run_ids=run_ids,
        used=given & {int(number) for number in re.findall(r"#(\d{1,9})", note)} if note else given,
        sources=[f"task:{task.id}", *([f"message:{task.report_id}"] if note else [])],
        outside=task.outside,
    )
    if note:  # Lessons go to later tasks, so an episode holds the note and not the brief.
        episode = Draft(
            note, _trust(task), task.agent, Kind.EPISODE, field=task.agent, progress=progress
        )
        with suppress(UserError):  # A task's end must not depend on it.
            entries.keep(tx, episode, [f"journal:{line.id}"])
    _learn_from_failure(tx, task)


def _learn_from_failure(tx: Tx, task: TaskRow) -> None:
    """Note the specialist's mistake. An outage, a stop or one of the owner's caps is none."""
    cause = task.state if task.state == TaskState.REJECTED else task.reason
    if cause not in _MISTAKES or not kind_of(tx, task).teaches or tasks.met_a_cap(tx, task):
        return
    learning.note_mistake(tx, *_MISTAKES[cause], f"run:{task.run_id}", field=task.agent, severity=2)


def warn(tx: Tx, task: TaskRow, mistake: str, advice: str, source: str) -> None:
    """Keep a mistake as an anti-pattern of the specialist's field."""
    trust = (
        _trust(task) if parse_ref(source).kind == "message" else Trust.INFERRED
    )  # Code's own words.
    draft = Draft(mistake, trust, "review", Kind.ANTIPATTERN, field=task.agent, advice=advice)
    with suppress(UserError):  # A model's lesson may be blank or endless.
        entries.keep(tx, draft, [source])


def _trust(task: TaskRow) -> Trust:
    return Trust.OUTSIDE if task.outside else Trust.INFERRED
