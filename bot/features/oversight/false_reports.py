"""Answers and handovers that say a tool failed, held against the receipts."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import get_args

from sqlalchemy import ColumnElement, Table, func, or_, select

from bot.agent.runs import MAIN_AGENT
from bot.agent.transcript import Role
from bot.features.oversight.observations import FAILED, MOST_ROWS, WEEK, Observation
from bot.features.team.agents import Right
from config.core import Row, Tx
from config.tables import messages, runs, tool_calls
from config.tables.memory import journal
from config.tables.team import tasks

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


def observations(tx: Tx) -> Iterator[Observation]:
    for report in _reports(tx, messages, "message"), _reports(tx, journal, "journal"):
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


def _reports(tx: Tx, table: Table, kind: str) -> Iterator[tuple[Row, str]]:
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


def _is_contradicted(tx: Tx, report: Row, tool: str, *, absent: bool) -> bool:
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


def _calls(tx: Tx, tool: str, of_runs: ColumnElement[bool]) -> Sequence[Row]:
    return tx.rows(
        select(tool_calls.c.outcome, func.substr(messages.c.text, 1, 100).label("text"))
        .join_from(runs, tool_calls)
        .outerjoin(messages, messages.c.id == tool_calls.c.result_id)
        .where(of_runs, tool_calls.c.tool == tool)
    )


def _went_wrong(call: Row) -> bool:
    return call.outcome in FAILED or bool(_BAD_NEWS.search(call.text or ""))
