"""Runs and their receipts. The engine stamps these; no model can write one."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import func, select

from config.core import Core, Tx
from config.providers import Tier
from config.tables import RunRow, charges, runs, tool_calls

log = logging.getLogger(__name__)

MAIN_AGENT = "ivy"
"""The agent that talks to the owner. Its runs are the turns."""


def agent_title(name: str) -> str:
    """Return an agent's name as the owner reads it, such as "Scout" or "CFO"."""
    return name.upper() if re.fullmatch("c.o", name) else name.capitalize()


class RunOver(Exception):
    """The run was stopped or taken over, so it may write nothing more."""


@dataclass(frozen=True)
class Run:
    core: Core
    id: int
    is_ours: Callable[[Tx], bool] = lambda tx: True
    """False once another worker has taken the run over."""

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with self.core.write() as tx:
            self.check(tx)
            yield tx

    def check(self, tx: Tx) -> None:
        """Raise RunOver if the run may write no more."""
        if tx.get(runs, self.id).ended_at or not self.is_ours(tx):
            raise RunOver


@dataclass(frozen=True)
class Receipt:
    agent: str
    outcome: str | None
    model_calls: int
    tokens: int
    dollars: float | None
    """None if no call had a known price."""
    tools: tuple[tuple[str, str], ...]
    """Name and outcome, in order."""


def start(
    tx: Tx, agent: str, *, channel: str | None = None, job_id: int | None = None, attempts: int = 0
) -> int:
    run_id: int = tx.insert(
        runs,
        agent=agent,
        channel=channel,
        job_id=job_id,
        attempts=attempts,
        background=job_id is not None,
        tier=Tier.FAST,
        started_at=tx.now,
    )
    return run_id


def end(tx: Tx, run_id: int, outcome: str) -> None:
    run = tx.get(runs, run_id)
    tx.update(runs, run_id, ended_at=tx.now, outcome=outcome)
    seconds = round((tx.now - run.started_at).total_seconds(), 1)
    facts = {"run": run_id, "agent": run.agent, "outcome": str(outcome), "seconds": seconds}
    if run.agent == MAIN_AGENT:
        log.info("turn ended", extra={"facts": {"turn": run_id, **facts, "agent": None}})
    else:
        log.info("run ended", extra={"facts": facts})


def raise_tier(tx: Tx, run_id: int, tier: Tier) -> None:
    order = list(Tier)
    if order.index(tier) > order.index(Tier(tx.get(runs, run_id).tier)):
        tx.update(runs, run_id, tier=tier)


def open_turn(tx: Tx) -> RunRow | None:
    return tx.find(runs, agent=MAIN_AGENT, ended_at=None)


def receipt(tx: Tx, run_id: int) -> Receipt:
    run = tx.get(runs, run_id)
    [(count, tokens, microdollars)] = tx.rows(
        select(
            func.count(),
            func.sum(charges.c.tokens_in + charges.c.tokens_out),
            func.sum(charges.c.microdollars),
        ).where(charges.c.run_id == run_id, charges.c.state != "released")
    )
    calls = tx.rows(
        select(tool_calls).where(tool_calls.c.run_id == run_id).order_by(tool_calls.c.id)
    )
    dollars = None if microdollars is None else int(microdollars) / 1e6
    tools = tuple((call.tool, call.outcome) for call in calls)
    return Receipt(run.agent, run.outcome, count, tokens or 0, dollars, tools)
