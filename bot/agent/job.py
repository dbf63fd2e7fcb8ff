"""One attempt at a job, as its handler sees it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bot.agent.ask import ask
from bot.agent.loop import Answered
from bot.agent.models.prompt import NEEDS_THE_OWNER, ModelFailure
from bot.agent.runs import RunOver
from bot.scheduler import jobs
from config.core import Core, Row, Tx
from guard import budget, outbox
from guard.budget import CapReached
from guard.payloads import Message


@dataclass(frozen=True)
class Job:
    core: Core
    row: Row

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
        """One run without tools. None unless the model gave a whole answer.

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
            elif isinstance(ending, ModelFailure) and ending.trouble in NEEDS_THE_OWNER:
                outbox.alert(tx, f"model:{ending.trouble}", f"⚠️ {ending.advice()}")
        if isinstance(ending, Answered) and ending.text and not ending.truncated:
            return ending
        return None
