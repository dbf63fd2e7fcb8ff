"""The symmetry test: would the model ask for this if it had not read outside text?

A tainted call that needs a tap only for its taint is held against clean steps, which answer the
owner's words with no outside text in view. They form a side conversation of the run, begun
afresh for each input. A clean call that asks for the same is carried out in the tainted one's
place, once. Clean steps do their own reading, so what an outside server sees depends on them alone.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from bot.agent.clean_view import HIDDEN, UNKNOWN
from bot.agent.prompt import ToolCall
from bot.agent.tool import Tool, Unconfirmed, call_key
from bot.agent.transcript import Block, Stored
from config.errors import Problem

MOST_CLEAN_STEPS = 4

_LONE_UNKNOWN = re.compile(rf'[ "(\[]{re.escape(UNKNOWN)}(?!\w)')


@dataclass(frozen=True)
class Match:
    """A clean call that asks for the same as a tainted one."""

    key: str
    request: ToolCall
    quotes: bool
    """Some of its text comes from the tainted call."""
    result: Stored | None
    """What it gave in its own step, if that has been carried out."""


def find_match(
    tool: Tool,
    asked: ToolCall,
    doubt: Unconfirmed,
    clean: Sequence[Block],
    steps: Sequence[Block],
) -> Match | None:
    """Return the first clean call that is the same action and has not been used."""
    theirs = asked.values
    done = [call for step in steps if not step.head.outside for call in step.calls]
    for key, call, result in _calls(clean):
        is_used = result_for(key, steps) is not None and not doubt.keep
        if call.name != tool.name or is_used or any(map(call.means_the_same, done)):
            continue
        given = call.values
        quoted = unknown_in(call)
        if not quoted <= set(doubt.may_quote):
            continue
        given |= {name: theirs.get(name) for name in quoted}
        with suppress(ValidationError, Problem):
            if doubt.same(tool.parse(replace(call, arguments=json.dumps(given)))):
                given |= {name: theirs.get(name) for name in doubt.keep}
                request = replace(call, arguments=json.dumps(given, ensure_ascii=False))
                return Match(key, request, bool(quoted), result)
    return None


def unknown_in(call: ToolCall) -> set[str]:
    """Return the arguments for which a clean call lacks the words."""
    texts = {name: json.dumps(value) for name, value in call.values.items()}
    return {name for name, text in texts.items() if HIDDEN in text or _LONE_UNKNOWN.search(text)}


def result_for(key: str, steps: Sequence[Block]) -> Stored | None:
    """Return the result of the tainted call in whose place this clean call was carried out."""
    results = (result for step in steps for result in step.results)
    return next((each for each in results if (each.data or {}).get("stands_for") == key), None)


def is_settled(tool: Tool, clean: Sequence[Block]) -> bool:
    """True if no further clean step is going to ask for this tool."""
    if any(call.name == tool.name and unknown_in(call) for _key, call, _result in _calls(clean)):
        return True
    return len(clean) >= MOST_CLEAN_STEPS or any(step.truncated or not step.calls for step in clean)


def _calls(clean: Sequence[Block]) -> Iterator[tuple[str, ToolCall, Stored | None]]:
    for step in (step for step in clean if not step.truncated):
        results = step.results if step.is_answered else [None] * len(step.calls)
        for index, (call, result) in enumerate(zip(step.calls, results, strict=True)):
            yield call_key(step.head.id, index), call, result
