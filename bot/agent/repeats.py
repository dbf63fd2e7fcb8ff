"""Distinguishes a repeated call from one that is tried again after a change."""

from collections.abc import Sequence

from sqlalchemy import select

from bot.agent.models.prompt import ToolCall
from bot.agent.tool import CallOutcome, Tool, call_key
from bot.agent.transcript import Block, Role
from config.core import Tx
from config.tables import tool_calls

_NAMES_AN_OBJECT = ("id", "ids", "path", "name")


def is_repeat(tx: Tx, request: ToolCall, steps: Sequence[Block], tools: Sequence[Tool]) -> bool:
    """True if this call was answered since the last input, and nothing has changed since.

    A change that succeeded is made again only after a later step has altered an existing object,
    which may have undone it. Anything less would let a looping model double its work.
    """
    answered = _answered(steps)
    twins = [place for place, (_, call, _) in enumerate(answered) if call.means_the_same(request)]
    if not twins:
        return False
    twin_step, _twin, twin_key = answered[twins[-1]]
    between = answered[twins[-1] + 1 :]
    if any(tool.reruns and tool.name == request.name for tool in tools):
        return not between
    outcomes = _outcomes(tx, steps)
    changes = [(step, call) for step, call, key in between if outcomes[key] == CallOutcome.CHANGED]
    if all(outcomes[answered[place][2]] != CallOutcome.CHANGED for place in twins):
        return not changes
    return outcomes[twin_key] != CallOutcome.CHANGED or not any(
        step > twin_step and any(name in call.values for name in _NAMES_AN_OBJECT)
        for step, call in changes
    )


def was_warned(tx: Tx, steps: Sequence[Block]) -> bool:
    """True if a step before the present one has been told that it repeats itself."""
    outcomes = _outcomes(tx, steps)
    return any(outcomes[key] == CallOutcome.REPEATED for _, _, key in _answered(steps[:-1]))


def _answered(steps: Sequence[Block]) -> list[tuple[int, ToolCall, str]]:
    """Return the step's id, the call and its key for each call made since the last input."""
    answered: list[tuple[int, ToolCall, str]] = []
    for step in steps:
        if step.head.role == Role.INPUT:
            answered.clear()
        elif not step.truncated:  # Or none of its calls was carried out.
            calls = enumerate(step.calls[: len(step.results)])
            answered += [(step.head.id, call, call_key(step.head.id, n)) for n, call in calls]
    return answered


def _outcomes(tx: Tx, steps: Sequence[Block]) -> dict[str, str]:
    """Return each call's outcome. One that waits for a card has no receipt, and is a change."""
    query = select(tool_calls.c.key, tool_calls.c.outcome).filter_by(run_id=steps[-1].head.run_id)
    stored = {row.key: row.outcome for row in tx.rows(query)}
    return {key: stored.get(key, CallOutcome.CHANGED) for _, _, key in _answered(steps)}
