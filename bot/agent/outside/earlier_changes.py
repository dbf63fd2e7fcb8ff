"""What a tool has changed so far in a run, so that small changes can be added up."""

from typing import TypeVar

from sqlalchemy import func, select

from bot.agent.tool import Call, CallOutcome
from config.core import Tx
from config.tables import changes, tool_calls
from guard.payloads import Write, payload_from

W = TypeVar("W", bound=Write)

FEW = 5
"""So many of the owner's things of one kind may change in a run without the symmetry test."""


def count(tx: Tx, call: Call) -> int:
    """Return how many of the run's calls of this tool have changed something."""
    made = select(func.count()).select_from(tool_calls)
    made = made.filter_by(run_id=call.run.id, tool=call.tool, outcome=CallOutcome.CHANGED)
    return int(tx.value(made))


def in_this_run(tx: Tx, call: Call, undo: type[W]) -> list[W]:
    """Return the Undo of each change of this type that the tool has made in this run."""
    made = (
        select(changes.c.undo)
        .join(tool_calls, tool_calls.c.key == changes.c.key)
        .where(tool_calls.c.tool == call.tool, tool_calls.c.run_id == call.run.id)
        .where(changes.c.state.in_(("pending", "done")))
    )
    writes = (payload_from(each["action"], each["payload"]) for (each,) in tx.rows(made) if each)
    return [write for write in writes if isinstance(write, undo)]
