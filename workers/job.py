"""One attempt at a job, as its handler sees it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bot.agenda import jobs
from bot.agent import loop, runs, transcript
from bot.agent.loop import Agent, Answered, Context
from bot.agent.prompt import Entry, ModelFailure, Trouble
from bot.agent.runs import Run, RunOver
from bot.agent.transcript import Role
from config.core import Core, Row, Tx
from guard import budget, outbox
from guard.budget import CapReached
from guard.payloads import Kind, Message

_NEEDS_THE_OWNER = (Trouble.KEY, Trouble.CREDIT, Trouble.UNKNOWN_MODEL)


@dataclass(frozen=True)
class Job:
    core: Core
    row: Row

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with self.core.write() as tx:
            if not jobs.is_current(tx, self.row):
                raise RunOver
            yield tx

    async def ask(
        self, instructions: str, material: str, *, sources: Iterable[str], outside: bool
    ) -> Answered | None:
        """One run without tools. None unless the model gave a whole answer."""
        if not self.core.settings.tiers():
            return None
        with self.write() as tx:
            run_id = runs.start(tx, self.row.name, job_id=self.row.id)
            message_id = transcript.add(tx, run_id, Role.INPUT, material, outside=outside)
            tx.derive(f"message:{message_id}", *sources)
        context = Context([Entry("system", instructions), Entry("user", material)], outside)
        agent = Agent(context=lambda tx, run, share: context, tools=(), step_limit=1)
        ending = await loop.work(Run(self.core, run_id), agent)
        with self.write() as tx:
            runs.end(tx, run_id, loop.outcome(ending))
            if isinstance(ending, CapReached):
                notice = Message(text=budget.notice(tx, ending))
                outbox.post(tx, budget.notice_key(ending), Kind.RESULT, notice)
            elif isinstance(ending, ModelFailure) and ending.trouble in _NEEDS_THE_OWNER:
                outbox.alert(tx, f"model:{ending.trouble}", f"⚠️ {ending.advice()}")
        if isinstance(ending, Answered) and ending.text and not ending.truncated:
            return ending
        return None
