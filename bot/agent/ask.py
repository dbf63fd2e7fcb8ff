"""One question to a model that has no tools."""

from collections.abc import Iterable

from bot.agent import loop, runs, transcript
from bot.agent.loop import Agent, Context, Ending
from bot.agent.prompt import Entry
from bot.agent.runs import Run
from bot.agent.transcript import Role
from config.core import Core


async def ask(
    core: Core,
    agent: str,
    instructions: str,
    material: str,
    *,
    sources: Iterable[str],
    outside: bool,
    job_id: int | None = None,
) -> Ending:
    """A run of its own, with a receipt. With a `job_id` it counts as background work."""
    with core.write() as tx:
        run_id = runs.start(tx, agent, job_id=job_id)
        message_id = transcript.add(tx, run_id, Role.INPUT, material, outside=outside)
        tx.derive(f"message:{message_id}", *sources)
    context = Context([Entry("system", instructions), Entry("user", material)], outside)
    outcome = "interrupted"
    try:
        one_step = Agent(context=lambda tx, run, share: context, tools=(), step_limit=1)
        ending = await loop.work(Run(core, run_id), one_step)
        outcome = loop.outcome(ending)
        return ending
    finally:
        with core.write() as tx:
            runs.end(tx, run_id, outcome)
