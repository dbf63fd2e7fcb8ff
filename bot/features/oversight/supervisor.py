"""The Supervisor: files the patterns that code has found, with a model's reading of each."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import islice

from pydantic import BaseModel, ConfigDict, Field

from bot.agent import transcript
from bot.agent.job import Job, parsed
from bot.agent.loop import Answered
from bot.features.oversight import base_agents, findings, patterns
from bot.features.oversight.observations import SUPERVISOR, Observation
from bot.features.oversight.patterns import Pattern
from bot.features.team import folder, privacy
from bot.memory import handovers, lines
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Tx
from config.i18n import _
from config.tables import runs
from config.tables.team import tasks
from config.text import decoded, is_binary
from guard import secrets

_SHAPE = (
    '{"cause": "the likeliest cause, in one sentence", '
    '"proposal": "one concrete change that the owner could make"}'
)
_MOST_A_DAY = 10
_MOST_NAMED = 10
_RUNS_SHOWN = 3
_STEPS_SHOWN = 3
_FILES_SHOWN = 3
_LONGEST = 300


def has_work(tx: Tx) -> bool:
    is_free = base_agents.is_on(tx, SUPERVISOR) and not base_agents.is_at_work(tx, SUPERVISOR)
    return is_free and any(patterns.new(tx))


def carry_out(tx: Tx) -> None:
    base_agents.queue(tx, SUPERVISOR, tx.now.isoformat())


class _Reading(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    cause: str = Field(min_length=1, max_length=600)
    proposal: str = Field(min_length=1, max_length=600)


@dataclass(frozen=True)
class _Quote:
    text: str
    source: str
    outside: bool


async def interpret(job: Job) -> None:
    given = job.row.arguments
    with job.core.read() as tx:
        new = list(islice(patterns.new(tx), _MOST_A_DAY))
    for pattern in new:
        with job.core.read() as tx:
            quotes = _quotes(tx, pattern, given["private"])
            material = _material(tx, pattern, quotes)
        sources, outside = [each.source for each in quotes], any(each.outside for each in quotes)
        answer = await base_agents.ask(job, "pattern", _SHAPE, material, sources, outside=outside)
        with job.write() as tx:
            # Some of it may have been forgotten while the model was thinking.
            if still := next((each for each in patterns.new(tx) if each.key == pattern.key), None):
                now = _quotes(tx, still, given["private"])
                _file(tx, still, now, answer if now == quotes else None)
    with job.write() as tx:
        jobs.end(tx, job.row, JobState.DONE)


def _quotes(tx: Tx, pattern: Pattern, private: Container[str]) -> list[_Quote]:
    """Return what may be read of the latest runs. The first serves as the excerpt."""
    readable = [
        seen
        for seen in pattern.observations
        if not privacy.is_private(tx, seen.agent, seen.task_id, private)
    ]
    found = (quote for seen in readable[::-1][:_RUNS_SHOWN] for quote in _of_observation(tx, seen))
    return [quote for quote in found if quote.text]


def _of_observation(tx: Tx, seen: Observation) -> Iterator[_Quote]:
    yield _Quote(seen.text, seen.source, seen.outside)
    run = tx.find(runs, id=seen.run_id, agent=seen.agent) if seen.run_id else None
    for step in transcript.of_run(tx, run.id)[::-1][:_STEPS_SHOWN] if run else ():
        for call, result in list(zip(step.calls, step.results, strict=False))[-1:]:
            text = f"{call.name}({call.arguments[: _LONGEST // 2]}) → {result.text}"
            yield _Quote(text[:_LONGEST], f"message:{result.id}", step.outside)
    if seen.task_id and (task := tx.find(tasks, id=seen.task_id)) and task.run_id:
        source = f"task:{task.id}"
        yield _Quote(f"Brief: {task.brief[:_LONGEST]}", source, task.outside)
        for row in folder.made(tx, task)[:_FILES_SHOWN]:
            opening = "" if is_binary(row.content) else f": {decoded(row.content)[:_LONGEST]}"
            yield _Quote(row.path + opening, source, task.outside)


def _material(tx: Tx, pattern: Pattern, quotes: list[_Quote]) -> str:
    rows = (tx.find(runs, id=seen.run_id or 0) for seen in pattern.observations[-_RUNS_SHOWN:])
    receipts = [
        f"Run {run.id}, {run.agent}: {run.outcome}. {handovers.work_done(tx, [run])}"
        for run in filter(None, rows)
    ]
    quoted = (lines.marked(quote.text, quote.outside) for quote in quotes)
    return "\n".join([pattern.headline, "# Receipts", *receipts, "# Newest first", *quoted])


def _file(tx: Tx, pattern: Pattern, quotes: list[_Quote], answer: Answered | None) -> None:
    named = pattern.observations[-_MOST_NAMED:]
    run_ids = ", ".join(str(seen.run_id) for seen in named if seen.run_id)
    task_ids = ", ".join(f"#{seen.task_id}" for seen in named if seen.task_id)
    text = [
        pattern.headline,
        run_ids and _("Runs: {ids}").format(ids=run_ids),
        task_ids and _("Tasks: {ids}").format(ids=task_ids),
        _("Excerpt: {text}").format(text=quotes[0].text)
        if quotes
        else _("No excerpt: this work is private."),
    ]
    used = quotes[:1]
    if answer and (reading := parsed(_Reading, answer)):
        text.append(_("Likely cause: {text}").format(text=reading.cause))
        text.append(_("Proposal: {text}").format(text=reading.proposal))
        used = [*quotes, _Quote("", f"message:{answer.message_id}", answer.outside)]
    else:
        text.append(_("No model has interpreted this."))
    findings.file(
        tx,
        SUPERVISOR,
        pattern.key,
        secrets.redact("\n".join(" ".join(line.split()) for line in text if line), tx.settings),
        sources=[quote.source for quote in used],
        outside=any(quote.outside for quote in used),
    )
    patterns.use_up(tx, pattern)
