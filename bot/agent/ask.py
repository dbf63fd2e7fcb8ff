"""One question to a model that has no tools."""

from collections.abc import Iterable, Sequence

from bot.agent import loop, outages, runs, transcript
from bot.agent.loop import Agent, Context, Ending
from bot.agent.models.prompt import Entry, ModelFailure
from bot.agent.runs import Run, RunOver
from bot.agent.transcript import Role
from bot.memory import primer, supplies
from bot.memory.supplies import How
from bot.scheduler import jobs
from config.core import Core, Row
from config.tables import runs as runs_table
from guard import budget


async def ask(
    core: Core,
    agent: str,
    instructions: str,
    material: str,
    *,
    sources: Iterable[str],
    outside: bool,
    job: Row | None = None,
    daily_cap: float | None = None,
    can_wait: bool = False,
    pictures: Sequence[bytes] = (),
) -> Ending:
    """A run of its own, with a primer and a receipt. With a `job` it counts as background work.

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
        always, found = primer.for_chore(tx, agent, material)
        supplies.record(tx, run_id, always.refs, How.STANDING)
        supplies.record(tx, run_id, found.refs, How.PRIMED)
        given = primer.joined(always, found)
        outside |= given.outside
        message_id = transcript.add(tx, run_id, Role.INPUT, material, outside=outside)
        tx.derive(f"message:{message_id}", *sources)
    if given.text:
        instructions += f"\n\n# From memory, to be heeded\n{given.text}"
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
