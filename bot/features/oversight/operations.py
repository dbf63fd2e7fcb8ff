"""The Operations agent: checks by rule that each routine ran and left what it declared."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from bot.features.oversight import base_agents, findings
from bot.features.routines import clock, files, register
from bot.features.routines.clock import RoutineOutcome
from bot.features.team import reports, tasks
from config import tables
from config.core import Tx
from config.i18n import _, moment
from config.tables.routines import OccurrenceRow, RoutineRow, occurrences
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table
from guard.outcomes import OutboxState

_AGENT = "operations"
_MISSED = "routine_missed"
_TIME_TO_START = timedelta(minutes=30)
_TIME_TO_FINISH = timedelta(hours=6)


@dataclass(frozen=True)
class Miss:
    due_at: datetime
    why: str
    task: TaskRow | None = None


def has_work(tx: Tx) -> bool:
    return base_agents.is_on(tx, _AGENT) and any(_new_misses(tx))


def carry_out(tx: Tx) -> None:
    for routine, key, miss in list(_new_misses(tx)):
        lead = _("The routine {name} missed its run of {when}. {why}").format(
            name=files.name_of(routine.file), when=moment(tx.local(miss.due_at)), why=miss.why
        )
        lines, sources = [lead], [f"routine:{routine.id}"]
        if task := miss.task:
            run_ids = ", ".join(map(str, tasks.runs_of(tx, task)))
            lines.append(_("Task #{id}; runs: {runs}.").format(id=task.id, runs=run_ids))
            sources.append(f"task:{task.id}")
        outside = bool(task and task.outside)
        findings.file(tx, _AGENT, key, "\n".join(lines), sources=sources, outside=outside)


def _new_misses(tx: Tx) -> Iterator[tuple[RoutineRow, str, Miss]]:
    still_open = set(map(findings.about, tasks.proposed(tx)))
    for routine in register.present(tx):
        if (_MISSED, str(routine.id)) in still_open:
            continue
        if miss := _miss(tx, routine):
            key = f"{_MISSED}:{routine.id}:{miss.due_at:%Y%m%dT%H%M%S}"
            if not findings.is_filed(tx, key):
                yield routine, key, miss


def _miss(tx: Tx, routine: RoutineRow) -> Miss | None:
    if not routine.due_at:
        return None
    if routine.due_at < tx.now - _TIME_TO_START:
        return Miss(routine.due_at, _("It has not started, as the task board is full."))
    latest = select(occurrences).filter_by(routine_id=routine.id).order_by(occurrences.c.id.desc())
    for occurrence in tx.rows(
        latest.where(occurrences.c.outcome != RoutineOutcome.OVERTAKEN).limit(2)
    ):
        task = tx.find(tasks_table, id=occurrence.task_id) if occurrence.task_id else None
        # One that is under way is too early to judge, so the one before it counts.
        if not (task and not task.ended_at and task.created_at > tx.now - _TIME_TO_FINISH):
            why = _why(tx, occurrence, task)
            return Miss(occurrence.due_at, why, task) if why else None
    return None


def _why(tx: Tx, occurrence: OccurrenceRow, task: TaskRow | None) -> str:
    if occurrence.outcome == RoutineOutcome.BUSY:
        return _("The run before it was still open.")
    if occurrence.outcome == RoutineOutcome.NOT_STARTED:
        return _("It could not start. /routines shows why.")
    if not task or occurrence.outcome == RoutineOutcome.STOPPED:  # The owner's own doing.
        return ""
    if not task.ended_at:
        return _("It has not finished in six hours.")
    lacking = " ".join(clock.missing_results(tx, task, reports.work_of(tx, task)))
    if occurrence.outcome == RoutineOutcome.FAILED:
        return f"{_('It failed ({reason}).').format(reason=task.reason)} {lacking}".strip()
    if tx.find(tables.outbox, key=f"task:{task.id}:closed", state=OutboxState.FAILED):
        return _("It ran, but its message was not delivered.")
    return lacking
