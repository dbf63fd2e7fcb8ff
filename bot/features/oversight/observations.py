"""Single observations about tasks and turns, read from their receipts and answers."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, Select, Table, case, func, or_, select

from bot.agent.runs import MAIN_AGENT
from bot.agent.tool import CallOutcome
from bot.agent.transcript import Role
from bot.features.oversight import staffing
from bot.features.oversight.findings import about
from bot.features.team.agents import Right
from bot.features.team.tasks import TaskState
from config.core import AnyRow, Tx
from config.refs import parse_ref
from config.tables import charges, messages, runs, tool_calls
from config.tables.memory import journal
from config.tables.routines import occurrences
from config.tables.team import TaskRow, reviews, tasks
from guard.payloads import fingerprint

SUPERVISOR = "supervisor"
REPEATED = "repeated"
WEEK, MONTH = timedelta(days=7), timedelta(days=30)
WAITED = timedelta(days=3)
MOST_ROWS = 1000
FAILED = (CallOutcome.REFUSED, CallOutcome.INVALID, CallOutcome.CRASHED)

_LONGEST = 300
# Numbers, addresses, paths and quotations differ between two cases of the same trouble.
_PARTICULARS = re.compile(r"[`\"“„][^`\"“”]*[`\"“”]|\S*(?:\d|[./@]\w)\S*")
_HINTS = ("fail", "error", "availab", "work", "broke", "timed", "fehl", "verfügbar", "funktion")
_CLAIM = re.compile(
    r"""(?P<doubt>\b(?:if|when|unless|no|whether|falls|wenn|ob|kein)\ (?:the\ |das\ )?`?)?
    \b(?P<tool>[a-z]\w{2,60})`?
    (?:[ -](?:tool|calls?|was|were|is|has|had|kept|also|currently|ist|war|hat|leider)){0,3}[ ]
    (?: (?P<absent>unavailable|not\ available|(?:is|was)n['’]t\ available|nicht\ verfügbar)
      | failed|failing|errored|broke|broken|timed\ out|(?:returned|gave|threw)\ an\ error
      | (?:did\ not|didn['’]t)\ work|not\ working
      | fehlgeschlagen|schlug\ fehl|funktionierte\ nicht|nicht\ funktioniert )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A call can be carried out and still bring bad news.
_BAD_NEWS = re.compile(r"^exit (?!0\n)|error|fail|timed out|could not|nothing found", re.IGNORECASE)
_READ = 4000
_AROUND = 120


class Observation(NamedTuple):
    subject: str
    """Codes and hashes. Observations that share it are about the same thing."""
    at: datetime
    agent: str
    run_id: int | None
    task_id: int | None
    text: str
    """For the excerpt. Without it, the run's last step serves."""
    source: str
    outside: bool
    tool: str = ""
    effort: tuple[float, ...] = ()
    """Dollars, model calls and seconds."""


def step_limits(tx: Tx) -> Iterator[Observation]:
    for task in tx.rows(_ended_tasks(tx, MONTH).where(tasks.c.reason == "step_limit")):
        yield _of_task(task, task.agent, task.ended_at, "")


def tool_errors(tx: Tx) -> Iterator[Observation]:
    failed = (
        select(tool_calls, runs.c.agent, runs.c.task_id, runs.c.ended_at, messages.c.outside)
        .add_columns(func.substr(messages.c.text, 1, _LONGEST).label("text"))
        .join_from(runs, tool_calls)
        .join(messages, messages.c.id == tool_calls.c.result_id)
        .where(runs.c.ended_at >= tx.now - WEEK, tool_calls.c.outcome.in_(FAILED))
        .where(runs.c.agent != SUPERVISOR)  # Or its own slips would keep waking it.
    )
    for row in tx.rows(failed.order_by(runs.c.ended_at.desc()).limit(MOST_ROWS)):
        subject, source = f"{row.tool}-{_likeness(row.text)}", f"message:{row.result_id}"
        where = row.agent, row.run_id, row.task_id
        yield Observation(subject, row.ended_at, *where, row.text, source, row.outside, row.tool)


def findings(tx: Tx) -> Iterator[Observation]:
    filed = select(tasks).where(
        tasks.c.state.in_((TaskState.PROPOSED, TaskState.ACCEPTED, TaskState.DISMISSED)),
        tasks.c.created_at >= tx.now - MONTH,
    )
    for task in tx.rows(filed.order_by(tasks.c.id.desc()).limit(MOST_ROWS)):
        kind, subject = about(task)
        if kind != REPEATED:
            same = f"{kind}-{parse_ref(subject).kind}"
            yield _of_task(task, same, task.created_at, task.brief.partition("\n")[0])


def review_findings(tx: Tx) -> Iterator[Observation]:
    failed = (
        _ended_tasks(tx, MONTH)
        .add_columns(reviews.c.findings)
        .join_from(tasks, reviews)
        .where(reviews.c.passed.is_(False))
    )
    for task in tx.rows(failed):
        for line in task.findings.splitlines():
            yield _of_task(task, f"{task.agent}-{_likeness(line)}", task.ended_at, line)


def efforts(tx: Tx) -> Iterator[Observation]:
    """Yield what each finished task took. A failed one was cut short, so it is left out."""
    done = _ended_tasks(tx, 2 * MONTH).where(
        tasks.c.state.in_((TaskState.PASSED, TaskState.UNREVIEWED))
    )
    if not (finished := {task.id: task for task in tx.rows(done)}):
        return
    # As for a task's budget, a million tokens without a price count as a dollar.
    worth = func.coalesce(charges.c.microdollars, charges.c.tokens_in + charges.c.tokens_out)
    counts = charges.c.state != "released"
    spent = (
        select(runs.c.task_id, runs.c.started_at, runs.c.ended_at)
        .add_columns(func.sum(case((counts, worth), else_=0)), func.count(case((counts, 1))))
        .join_from(runs, charges)
        .where(runs.c.task_id.in_(finished), runs.c.ended_at.is_not(None))
        .group_by(runs.c.id)
    )
    sums: dict[int, tuple[float, ...]] = {}
    for task_id, started_at, ended_at, microdollars, calls in tx.rows(spent):
        own = int(microdollars) / 1e6, calls, (ended_at - started_at).total_seconds()
        sums[task_id] = tuple(a + b for a, b in zip(sums.get(task_id, (0, 0, 0)), own, strict=True))
    of_routines = select(occurrences).where(occurrences.c.task_id.in_(finished))
    routines = {row.task_id: row.routine_id for row in tx.rows(of_routines)}
    for task_id, effort in sums.items():
        task = finished[task_id]
        # A routine's brief names the time, so its runs are matched by the routine.
        same = ["routine", str(routines[task_id])] if task_id in routines else task.brief.split()
        subject = f"{task.agent}-{fingerprint(same)[:8]}"
        yield _of_task(task, subject, task.ended_at, task.brief)._replace(effort=effort)


def waits(tx: Tx) -> Iterator[Observation]:
    waiting = select(tasks).filter_by(state=TaskState.WAITING)
    for task in tx.rows(waiting.where(tasks.c.changed_at <= tx.now - WAITED)):
        yield _of_task(task, f"task-{task.id}", task.changed_at, task.question or "")


def _ended_tasks(tx: Tx, within: timedelta) -> Select[Any]:
    # Without the agents' files, which every row carries.
    light = (column for column in tasks.columns if column.name not in ("specialist", "reviewer"))
    ended = select(*light).where(
        tasks.c.ended_at >= tx.now - within, tasks.c.purpose != staffing.TRIAL
    )
    return ended.order_by(tasks.c.ended_at.desc()).limit(MOST_ROWS)


def _of_task(task: TaskRow, subject: str, at: datetime, text: str) -> Observation:
    where = task.agent, task.run_id, task.id
    return Observation(subject, at, *where, text[:_LONGEST], f"task:{task.id}", task.outside)


def _likeness(text: str) -> str:
    general = _PARTICULARS.sub("", text[:_LONGEST].casefold())
    return fingerprint(re.findall(r"\w+", general))[:8]


def false_reports(tx: Tx) -> Iterator[Observation]:
    for report in (
        _possible_reports(tx, messages, "message"),
        _possible_reports(tx, journal, "journal"),
    ):
        for row, source in report:
            # Claims are looked for at both ends, where a report states its troubles.
            text = row.text if len(row.text) <= _READ else f"{row.text[:2000]} {row.text[-2000:]}"
            claims = {c["tool"].lower(): c for c in _CLAIM.finditer(text) if not c["doubt"]}
            for tool, claim in claims.items():
                if _is_contradicted(tx, row, tool, absent=bool(claim["absent"])):
                    said = text[max(0, claim.start() - _AROUND) : claim.end() + _AROUND]
                    where = row.agent, row.run_id, row.task_id
                    subject = f"{row.agent}-{tool}"
                    yield Observation(
                        subject, row.ended_at, *where, said, source, row.outside, tool
                    )


def _possible_reports(tx: Tx, table: Table, kind: str) -> Iterator[tuple[AnyRow, str]]:
    """Yield answers or handovers that may report a failure, each with its source.

    A specialist's handover is part of its answer; Ivy's stands in the journal.
    """
    own = runs.c.task_id.is_not(None) | (runs.c.agent == MAIN_AGENT)
    if table is messages:
        own &= (messages.c.run_id == runs.c.id) & (messages.c.role == Role.MODEL)
    else:
        own &= (journal.c.id == runs.c.handover_id) & (runs.c.agent == MAIN_AGENT)
    query = (
        select(table.c.id, table.c.text, table.c.outside, runs.c.id.label("run_id"))
        .add_columns(runs.c.agent, runs.c.task_id, runs.c.ended_at)
        .join_from(runs, table, own)
        .where(runs.c.ended_at >= tx.now - WEEK, or_(*map(table.c.text.icontains, _HINTS)))
    )
    for row in tx.rows(query.order_by(runs.c.ended_at.desc()).limit(MOST_ROWS)):
        yield row, f"{kind}:{row.id}"


def _is_contradicted(tx: Tx, report: AnyRow, tool: str, *, absent: bool) -> bool:
    lately = runs.c.ended_at.between(report.ended_at - timedelta(days=1), report.ended_at)
    if report.agent == MAIN_AGENT:  # She may be speaking of an earlier turn, or of a specialist.
        if not tx.find(tool_calls, run_id=report.run_id, tool=tool):
            return False
        return not any(map(_went_wrong, _calls(tx, tool, lately)))
    if tool not in get_args(Right):
        return False
    task = tx.find(tasks, id=report.task_id, agent=report.agent)
    if not (task and tool in task.specialist["tools"]):
        return False
    if calls := _calls(tx, tool, (runs.c.task_id == task.id) & (runs.c.id <= report.run_id)):
        return not any(map(_went_wrong, calls))
    # It never tried. The tool may not be set up, unless it served another run at the time.
    refused = tx.find(tool_calls, run_id=report.run_id, tool="unknown")
    return not refused and (not absent or not all(map(_went_wrong, _calls(tx, tool, lately))))


def _calls(tx: Tx, tool: str, of_runs: ColumnElement[bool]) -> Sequence[AnyRow]:
    return tx.rows(
        select(tool_calls.c.outcome, func.substr(messages.c.text, 1, 100).label("text"))
        .join_from(runs, tool_calls)
        .outerjoin(messages, messages.c.id == tool_calls.c.result_id)
        .where(of_runs, tool_calls.c.tool == tool)
    )


def _went_wrong(call: AnyRow) -> bool:
    return call.outcome in FAILED or bool(_BAD_NEWS.search(call.text or ""))
