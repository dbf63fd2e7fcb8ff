"""What a tool has changed before, so that small changes can be added up."""

from datetime import datetime
from typing import TypeVar

from sqlalchemy import ColumnElement, select

from bot.agent.tool import Call
from config.tables import changes, tool_calls
from guard.payloads import Write, payload_from

W = TypeVar("W", bound=Write)


def in_this_run(call: Call, undo: type[W]) -> list[W]:
    """Return the Undo of each change of this type that the tool has made in this run."""
    return _undos(call, undo, tool_calls.c.run_id == call.run.id)


def since(call: Call, undo: type[W], start: datetime) -> list[W]:
    """Like `in_this_run`, for all runs since `start`. The newest comes first."""
    return _undos(call, undo, changes.c.at >= start)


def _undos(call: Call, undo: type[W], condition: ColumnElement[bool]) -> list[W]:
    made = (
        select(changes.c.undo)
        .join(tool_calls, tool_calls.c.key == changes.c.key)
        .where(tool_calls.c.tool == call.tool, changes.c.state.in_(("pending", "done")), condition)
        .order_by(changes.c.id.desc())
    )
    with call.run.core.read() as tx:
        stored = [row.undo for row in tx.rows(made) if row.undo]
    writes = (payload_from(each["action"], each["payload"]) for each in stored)
    return [write for write in writes if isinstance(write, undo)]
