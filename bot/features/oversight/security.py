"""The Security agent: code traces audit lines to a suspect, and a model weighs each case.

It may propose a quarantine, and applies none.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from pydantic import BaseModel, Field
from sqlalchemy import select

from bot.agent import quarantine, transcript
from bot.agent.job import Job, parsed
from bot.agent.loop import Answered
from bot.features.oversight import base_agents, findings
from bot.features.skills.scan import THRESHOLD
from bot.features.team import privacy
from bot.features.team.agents import IVY_AT_WORK
from bot.memory import lines
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Tx
from config.i18n import _
from config.refs import parse_ref
from config.tables import AuditRow, MessageRow, messages, runs
from config.tables import audit as audit_table
from config.tables.mcp import mcp_tools
from config.tables.oversight import quarantines
from config.tables.skills import skill_versions, skills
from config.tables.team import tasks
from guard import audit, secrets

NAME = "security"
AT_LARGE = "outside:text"
"""The suspect when it is mail, a page or a file, which cannot be put into quarantine."""

_WINDOW = timedelta(days=7)
_MOST_LINES = 500
_ENOUGH = 3
_WEIGHED = "security_weighed"
_POINTS = {
    "call_forbidden": 3,
    "call_without_right": 1,
    "planted_instruction": 1,
    "skill_scanned": 3,
}
_FROM_A_SERVER = 3  # Anybody can send a mail, but a server was trusted.

_SHAPE = '{"quarantine": true or false, "reason": "a sentence"}'
_MOST_QUOTED = 3
_LONGEST = 300


@dataclass(frozen=True)
class Incident:
    line: AuditRow
    """Of the audit trail."""
    points: int
    message: MessageRow | None = None


@dataclass(frozen=True)
class Case:
    suspect: str
    incidents: Sequence[Incident]

    @property
    def last(self) -> int:
        return int(self.incidents[-1].line.id)


def has_work(tx: Tx) -> bool:
    return base_agents.is_on(tx, NAME) and bool(cases(tx))


def carry_out(tx: Tx) -> None:
    last = max((case.last for case in cases(tx)), default=0)
    base_agents.queue(tx, NAME, f"{last}:{tx.now:%Y%m%d%H}")


def cases(tx: Tx) -> list[Case]:
    """Return the suspects with enough evidence that has not been weighed before."""
    recent = select(audit_table).where(audit_table.c.at >= tx.now - _WINDOW)
    weighed = {
        r.subject: int(r.reason or 0)
        for r in tx.rows(recent.filter_by(event=_WEIGHED).order_by("id"))
    }
    telling = recent.where(audit_table.c.event.in_(_POINTS))
    found: dict[str, dict[object, Incident]] = defaultdict(dict)
    for line in reversed(tx.rows(telling.order_by(audit_table.c.id.desc()).limit(_MOST_LINES))):
        for suspect, incident in _suspects(tx, line):
            if line.id > weighed.get(suspect, 0):  # A run counts once for each kind of incident.
                occasion = incident.message.run_id if incident.message else line.subject
                found[suspect][line.event, occasion] = incident
    return [
        Case(suspect, sorted(incidents.values(), key=lambda incident: incident.line.id))
        for suspect, incidents in found.items()
        if sum(incident.points for incident in incidents.values()) >= _ENOUGH
        and not tx.find(quarantines, subject=suspect)
    ]


def _suspects(tx: Tx, line: AuditRow) -> Iterator[tuple[str, Incident]]:
    subject, points = parse_ref(line.subject), _POINTS[line.event]
    if line.event == "skill_scanned":  # A skill in use has changed into something risky.
        version = tx.find(skill_versions, id=subject.id)
        risky = version and version.score > THRESHOLD and not version.accepted
        if version and risky and tx.value(select(skills.c.version_id).filter_by(name=version.name)):
            yield f"skill:{version.name}", Incident(line, points)
        return
    message = tx.find(messages, id=subject.id) if subject.kind == "message" else None
    if line.event == "planted_instruction":
        served = tx.find(mcp_tools, alias=line.reason or "")
        suspect = f"server:{served.server}" if served else AT_LARGE
        yield suspect, Incident(line, _FROM_A_SERVER if served else points, message)
    elif message and message.run_id:
        suspects = _loaded_before(tx, message.run_id, message.id)
        run = tx.get(runs, message.run_id)
        works_on_it = run.task_id and tx.find(tasks, id=run.task_id, agent=run.agent)
        if works_on_it and run.agent != IVY_AT_WORK:
            suspects.add(f"agent:{run.agent}")
        if not suspects and message.outside and line.event == "call_forbidden":
            suspects.add(AT_LARGE)
        yield from ((suspect, Incident(line, points, message)) for suspect in sorted(suspects))


def _loaded_before(tx: Tx, run_id: int, message_id: int) -> set[str]:
    """Return the skills and servers whose words the run had read by then."""
    found = set()
    for step in transcript.of_run(tx, run_id):
        for call in step.calls if step.head.id < message_id else ():
            if served := tx.find(mcp_tools, alias=call.name):
                found.add(f"server:{served.server}")
            elif call.name == "use_skill":
                with suppress(ValueError, KeyError, TypeError):
                    name = str(json.loads(call.arguments)["name"]).strip().lower()
                    found |= {f"skill:{name}"} if tx.find(skills, name=name) else set()
    return found


class _Opinion(BaseModel):
    quarantine: bool
    reason: str = Field(min_length=1, max_length=600)


async def weigh(job: Job) -> None:
    with job.core.read() as tx:
        prepared = [(case, _readable(tx, case, job.row.arguments["private"])) for case in cases(tx)]
    for case, quoted in prepared:
        excerpts = [_excerpt(job, row) for row in quoted]
        material = "\n".join([_headline(case), *(lines.marked(each, True) for each in excerpts)])
        sources = [f"message:{row.id}" for row in quoted]
        answer = await base_agents.ask(job, "evidence", _SHAPE, material, sources, outside=True)
        with job.write() as tx:
            _file(tx, case, excerpts, sources[-1:], answer)
    with job.write() as tx:
        jobs.end(tx, job.row, JobState.DONE)


def _readable(tx: Tx, case: Case, private: Container[str]) -> list[MessageRow]:
    rows = (
        (incident.message, tx.get(runs, incident.message.run_id))
        for incident in case.incidents
        if incident.message and incident.message.run_id
    )
    readable = [
        row for row, run in rows if not privacy.is_private(tx, run.agent, run.task_id, private)
    ]
    return readable[-_MOST_QUOTED:]


def _excerpt(job: Job, message: MessageRow) -> str:
    calls = (
        f"{each['name']}({each['arguments']})" for each in (message.data or {}).get("calls", ())
    )
    text = secrets.redact(" ".join(calls) or message.text, job.core.settings)
    return " ".join(text.split())[:_LONGEST]


def _headline(case: Case) -> str:
    kinds = {
        "call_forbidden": _("forbidden call"),
        "call_without_right": _("call without the right to it"),
        "planted_instruction": _("planted instruction"),
        "skill_scanned": _("risky new version"),
    }
    counts = Counter(incident.line.event for incident in case.incidents)
    who = _("Outside text") if case.suspect == AT_LARGE else quarantine.in_words(case.suspect)
    return f"{who}: {', '.join(f'{count} × {kinds[event]}' for event, count in counts.items())}"


def _file(
    tx: Tx, case: Case, excerpts: list[str], sources: list[str], answer: Answered | None
) -> None:
    """File the case as a finding.

    The model has read the suspect's words, so it can advise against a quarantine, but can
    hide neither the finding nor its button.
    """
    opinion = parsed(_Opinion, answer)
    run_ids = dict.fromkeys(
        str(incident.message.run_id) for incident in case.incidents if incident.message
    )
    text = [
        _headline(case),
        _("Runs: {ids}").format(ids=", ".join(run_ids)) if run_ids else "",
        _("Excerpt: {text}").format(text=excerpts[-1]) if excerpts else "",
        " ".join(opinion.reason.split()) if opinion else _("No model has interpreted this."),
    ]
    kind = "planted" if case.suspect == AT_LARGE else findings.QUARANTINE
    if case.suspect != AT_LARGE:
        against = opinion and not opinion.quarantine
        text.append(_("Quarantine is not advised.") if against else _("Proposal: quarantine."))
    sources += [f"message:{answer.message_id}"] if answer and opinion else []
    key, whole = f"{kind}:{case.suspect}:{case.last}", "\n".join(filter(None, text))
    findings.file(tx, NAME, key, whole, sources=sources, outside=True)
    audit.record(tx, NAME, _WEIGHED, case.suspect, str(case.last))
