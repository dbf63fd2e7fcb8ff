"""Upkeep's questions to the model. A reply is taken whole or not at all."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ColumnElement, Table, Text, cast, func, select

from bot.agent import runs
from bot.agent.job import Job, parsed
from bot.memory.upkeep import timing
from config.core import Tx
from config.errors import UserError
from config.tables import audit as audit_table
from config.tables import runs as runs_table
from config.tables.base import Row
from config.tables.memory import MemoryRow, journal, memories
from guard import audit

_MOST_TRIES = 2
_UNUSABLE = "reply_unusable"
_PREFIXES: dict[Table, str] = {memories: "memory:", journal: "journal:"}


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Unusable(Exception):
    """The reply has the right shape, but names what it must not."""


R = TypeVar("R", bound=Reply)


@dataclass(frozen=True)
class Question(Generic[R]):
    step: str
    instructions: str
    material: str
    reply: type[R]
    table: Table
    about: Sequence[Row]
    """The rows for whose sake it is asked."""
    outside: bool
    also_shown: Sequence[MemoryRow] = ()
    quotes: Sequence[str] = ()
    """References to whatever else the material quotes."""


def can_ask(tx: Tx) -> bool:
    return bool(tx.settings.learning and tx.settings.tiers())


def not_given_up(step: str, table: Table) -> ColumnElement[bool]:
    """Leaves out the rows on which this step has wasted enough."""
    tries = select(func.count()).select_from(audit_table).filter_by(event=_UNUSABLE, reason=step)
    return tries.where(audit_table.c.subject == ref_of(table)).scalar_subquery() < _MOST_TRIES


def ref_of(table: Table) -> ColumnElement[str]:
    return _PREFIXES[table] + cast(table.c.id, Text)


async def settle(job: Job, question: Question[R], apply: Callable[[Tx, R], None]) -> bool:
    """Ask, and apply the reply in one transaction. False if nothing has changed."""
    table, shown = question.table, [*question.about, *question.also_shown]
    answer = await job.ask(
        question.instructions,
        question.material,
        sources=[*(f"{_PREFIXES[table]}{row.id}" for row in shown), *question.quotes],
        outside=question.outside,
    )
    if reply := parsed(question.reply, answer):
        with suppress(Unusable, UserError), job.write() as tx:
            if any(tx.find(table, id=row.id) != row for row in shown):
                return False  # Forgotten or changed while the model was thinking.
            apply(tx, reply)
            return True
    with job.write() as tx:
        for row in question.about if _was_charged(tx, job) else ():
            audit.record(tx, timing.NAME, _UNUSABLE, f"{_PREFIXES[table]}{row.id}", question.step)
    return False


def _was_charged(tx: Tx, job: Job) -> bool:
    """True if the model was called. An outage or a cap costs nothing, so it uses up no try."""
    run_id = tx.value(select(func.max(runs_table.c.id)).where(runs_table.c.job_id == job.row.id))
    return bool(run_id and runs.receipt(tx, run_id).model_calls)
