"""The one place where a model's tool call is checked and carried out."""

import json
import logging
from collections.abc import Sequence

from pydantic import ValidationError
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from bot.agent import runs
from bot.agent.prompt import ToolCall
from bot.agent.runs import RunOver
from bot.agent.tool import Call, CallOutcome, Risk, Tool
from bot.agent.transcript import Block, Role
from config.errors import Problem
from config.providers import Tier
from config.tables import tool_calls

log = logging.getLogger(__name__)

CHANGES_PER_RUN = 20


async def dispatch(call: Call, request: ToolCall, tools: Sequence[Tool]) -> None:
    """Ends with the call's result stored, whatever the model wrote."""
    tool = next((tool for tool in tools if tool.name == request.name), None)
    if tool is None:
        names = ", ".join(tool.name for tool in tools) or "none"
        return _fail(call, CallOutcome.INVALID, f"There is no such tool. Your tools: {names}.")
    try:
        arguments = tool.arguments.model_validate_json(request.arguments.strip() or "{}")
    except ValidationError as error:
        faults = (f"{' '.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return _fail(call, CallOutcome.INVALID, f"Bad arguments. {'; '.join(faults)}")
    if tool.risk is not Risk.READ and _changes(call) >= CHANGES_PER_RUN:
        return _fail(call, CallOutcome.REFUSED, f"At most {CHANGES_PER_RUN} changes at a time.")
    try:
        reading = await tool.function(call, **dict(arguments))
    except Problem as problem:
        return _fail(call, CallOutcome.REFUSED, str(problem))
    except (RunOver, OperationalError):
        raise
    except Exception:
        log.exception("the tool %s crashed", tool.name)
        return _fail(call, CallOutcome.CRASHED, "The tool broke. Tell the owner.")
    if reading:
        with call.run.write() as tx:
            call.record(tx, CallOutcome.READ, reading.text, outside=reading.outside)
    return None


def _fail(call: Call, outcome: CallOutcome, why: str) -> None:
    with call.run.write() as tx:
        call.record(tx, outcome, f"Error, nothing was done. {why}")
        if outcome is CallOutcome.INVALID:
            runs.raise_tier(tx, call.run.id, Tier.STANDARD)


def _changes(call: Call) -> int:
    changed = select(func.count()).where(
        tool_calls.c.run_id == call.run.id, tool_calls.c.outcome == CallOutcome.CHANGED
    )
    with call.run.core.read() as tx:
        return int(tx.value(changed))


def is_repeat(request: ToolCall, steps: Sequence[Block], tools: Sequence[Tool]) -> bool:
    """Whether this call was answered since the last input. Reading again after a change is fine."""
    reading = {tool.name for tool in tools if tool.risk is Risk.READ}
    for block in reversed(steps):
        if block.head.role == Role.INPUT:
            break
        for earlier in reversed(block.calls[: len(block.results)]):
            if earlier.name == request.name and _meaning(earlier) == _meaning(request):
                return True
            if request.name in reading and earlier.name not in reading:
                return False
    return False


def _meaning(call: ToolCall) -> object:
    try:
        return json.loads(call.arguments)
    except (ValueError, RecursionError):
        return call.arguments
