"""One attempt at a job as its handler sees it, and the questions that it puts to a model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.agent import loop, runs, transcript
from bot.agent.feature import features
from bot.agent.loop import Agent, Answered, Context, Ending
from bot.agent.models import outages
from bot.agent.models.prompt import NEEDS_THE_OWNER, Entry, ModelFailure
from bot.agent.runs import Run, RunOver
from bot.agent.transcript import Role
from bot.scheduler import jobs
from config.core import Core, Tx
from config.tables import JobRow
from config.tables import runs as runs_table
from guard import budget, outbox
from guard.budget import CapReached
from guard.payloads import Message


@dataclass(frozen=True)
class Job:
    core: Core
    row: JobRow

    def is_current(self, tx: Tx) -> bool:
        return jobs.is_current(tx, self.row)

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with self.core.write() as tx:
            if not self.is_current(tx):
                raise RunOver
            yield tx

    async def ask(
        self,
        instructions: str,
        material: str,
        *,
        sources: Iterable[str],
        outside: bool,
        daily_cap: float | None = None,
        can_wait: bool = False,
        agent: str = "",
        pictures: Sequence[bytes] = (),
    ) -> Answered | None:
        """Put one question to a model without tools. Return its answer, if that is whole.

        `daily_cap` is in dollars, for all of today's jobs of this name. With `can_wait` an outage
        raises Postponed, and the job is run again from its start, for 15 minutes at most.
        `agent` picks the primer and names the run, if that is not to go by the job's name.
        """
        if not self.core.settings.tiers():
            return None
        ending = await ask(
            self.core,
            agent or self.row.name,
            instructions,
            material,
            sources=sources,
            outside=outside,
            job=self.row,
            daily_cap=daily_cap,
            can_wait=can_wait,
            pictures=pictures,
        )
        with self.write() as tx:
            if isinstance(ending, CapReached) and not ending.by_allowance:
                notice = Message(text=budget.notice(tx, ending))
                outbox.notify(tx, budget.notice_key(ending), notice)
            elif isinstance(ending, ModelFailure) and ending.cause in NEEDS_THE_OWNER:
                outbox.alert(tx, f"model:{ending.cause}", f"⚠️ {ending.advice()}")
        if isinstance(ending, Answered) and ending.text and not ending.truncated:
            return ending
        return None


async def ask(
    core: Core,
    agent: str,
    instructions: str,
    material: str,
    *,
    sources: Iterable[str],
    outside: bool,
    job: JobRow | None = None,
    daily_cap: float | None = None,
    can_wait: bool = False,
    pictures: Sequence[bytes] = (),
) -> Ending:
    """Put one question to a model, in a run of its own. With a `job` it is background work.

    If it `can_wait`, it raises Postponed while the model is away, and the job's next question
    takes up the same run.
    """
    with core.write() as tx:
        if job and not jobs.is_current(tx, job):
            raise RunOver
        job_id = job.id if job else None
        postponed = job_id and tx.find(runs_table, job_id=job_id, ended_at=None)
        run_id = postponed.id if postponed else runs.start(tx, agent, job_id=job_id)
        if daily_cap is not None and not postponed:
            tx.update(runs_table, run_id, allowance=daily_cap - budget.spent_today(tx, agent).worth)
        primers = [it.primer(tx, run_id, agent, material) for it in features(tx) if it.primer]
        outside |= any(is_outside for _text, is_outside in primers)
        message_id = transcript.add(tx, run_id, Role.INPUT, material, outside=outside)
        tx.derive(f"message:{message_id}", *sources)
    if given := "\n".join(text for text, _is_outside in primers if text):
        instructions += f"\n\n# From memory, to be heeded\n{given}"
    question = Entry("user", material, pictures=tuple(pictures), must_be_seen=bool(pictures))
    context = Context([Entry("system", instructions), question], outside)
    run = Run(core, run_id)
    outcome: str | None = "interrupted"
    try:
        one_step = Agent(context=lambda tx, run, share: context, step_limit=1)
        ending = await loop.work(run, one_step)
        if can_wait and isinstance(ending, ModelFailure):
            with run.write() as tx:
                is_postponed = outages.postpone(tx, run_id, ending)
            if is_postponed:
                outcome = None
                raise outages.Postponed
        outcome = loop.outcome(ending)
        return ending
    finally:
        if outcome:
            with core.write() as tx:
                runs.end(tx, run_id, outcome)


Shape = TypeVar("Shape", bound=BaseModel)


def parsed(shape: type[Shape], answer: Answered | None) -> Shape | None:
    """Return the JSON in an answer, ignoring text around it. None unless all of it is valid."""
    text = answer.text if answer else ""
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return None
