"""The symmetry test: would the model ask for this if it had not read outside text?

A tainted call that needs a tap only for its taint is held against clean steps, which answer the
owner's words with no outside text in view. They form a side conversation of the run, begun
afresh for each input. A clean call that asks for the same is carried out in the tainted one's
place, once. Clean steps do their own reading, so what an outside server sees depends on them alone.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from statistics import fmean

from pydantic import ValidationError

from bot.agent import transcript
from bot.agent.cards.traces import strings_in
from bot.agent.models.prompt import ToolCall
from bot.agent.outside.clean_view import HIDDEN, UNKNOWN
from bot.agent.tool import Risk, Tool, Unconfirmed, call_key
from bot.agent.transcript import Block, StoredMessage
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import messages

MOST_CLEAN_STEPS = 4

_GAP = re.compile(rf"(?<!\S){re.escape(UNKNOWN)}(?!\w)|{re.escape(HIDDEN)}")
_COMPARED = 150


@dataclass(frozen=True)
class Match:
    """A clean call that asks for the same as a tainted one."""

    key: str
    request: ToolCall
    quotes: bool
    """Some of its text comes from the tainted call."""
    result: StoredMessage | None
    """What it gave in its own step, if that has been carried out."""


def find_match(
    tool: Tool, doubt: Unconfirmed, clean: Sequence[Block], steps: Sequence[Block]
) -> Match | None:
    """Return the unused clean call that asks for the same as the last step's next call.

    Among several it is the most alike. No change is taken from a later call that is more alike.
    """
    asked, *later = steps[-1].calls[len(steps[-1].results) :]
    theirs, rivals = asked.values, () if tool.risk is Risk.READ else later
    # A list may be worked off in several calls.
    used = () if any(isinstance(theirs.get(name), list) for name in doubt.keep) else _used(steps)
    done = [call for step in steps if not step.head.outside for call in step.calls]
    fitting = [
        (key, call, result)
        for key, call, result in _calls(clean)
        if call.name == tool.name
        and key not in used
        and not any(map(call.means_the_same, done))
        and _is_same(tool, doubt, _with(call, theirs, unknown_in(call)))
        and not any(_likeness(call, other) > _likeness(call, asked) for other in rivals)
    ]
    if not fitting:
        return None
    key, call, result = max(fitting, key=lambda each: _likeness(each[1], asked))
    if not (quoted := unknown_in(call)) <= set(doubt.may_quote):
        return None
    return Match(key, _with(call, theirs, {*quoted, *doubt.keep}), bool(quoted), result)


def fault_in(tool: Tool, doubt: Unconfirmed, call: ToolCall) -> str:
    """Return what is wrong with a clean call's arguments, so that the next step can mend them."""
    if call.name == tool.name and not unknown_in(call):
        try:
            doubt.same(tool.parse(call))
        except (ValidationError, UserError) as error:
            return str(error)
    return ""


def unknown_in(call: ToolCall) -> set[str]:
    """Return the arguments for which a clean call lacks the words."""
    return {name for name, value in call.values.items() if any(map(_GAP.search, strings_in(value)))}


def claim(tx: Tx, step: Block, match: Match) -> None:
    """Use a clean call up before it is carried out, so that no crash lets it be used again."""
    data = step.head.data or {}
    claims = {**data.get("claims", {}), str(len(step.results)): match.key}
    tx.update(messages, step.head.id, data=data | {"claims": claims})


def _used(steps: Sequence[Block]) -> set[str]:
    """The claim of a call without a result does not count: that call is being made again."""
    return {
        key
        for step in steps
        for index, key in (step.head.data or {}).get("claims", {}).items()
        if int(index) < len(step.results)
    }


def _with(call: ToolCall, values: Mapping[str, object], names: Iterable[str]) -> ToolCall:
    given = call.values | {name: values.get(name) for name in names}
    return replace(call, arguments=json.dumps(given, ensure_ascii=False))


def _is_same(tool: Tool, doubt: Unconfirmed, call: ToolCall) -> bool:
    with suppress(ValidationError, UserError):
        return bool(doubt.same(tool.parse(call)))
    return False


def _likeness(clean: ToolCall, tainted: ToolCall) -> float:
    """From 0 to 1. An argument for which the clean call lacks the words counts as half alike."""
    if clean.name != tainted.name or not clean.values:
        return 0
    unknown, theirs = unknown_in(clean), tainted.values
    return fmean(
        0.5 if name in unknown else _alike(value, theirs.get(name, ""))
        for name, value in clean.values.items()
    )


def _alike(one: object, other: object) -> float:
    first, second = (str(each)[:_COMPARED].casefold() for each in (one, other))
    return SequenceMatcher(None, first, second).ratio()


def result_for(key: str, steps: Sequence[Block]) -> StoredMessage | None:
    """Return the result of the tainted call in whose place this clean call was carried out."""
    results = (result for step in steps for result in step.results)
    return next((each for each in results if (each.data or {}).get("stands_for") == key), None)


def is_settled(tool: Tool, clean: Sequence[Block]) -> bool:
    """True if no further clean step is going to ask for this tool."""
    if any(call.name == tool.name and unknown_in(call) for _key, call, _result in _calls(clean)):
        return True
    return len(clean) >= MOST_CLEAN_STEPS or any(step.truncated or not step.calls for step in clean)


def _calls(clean: Sequence[Block]) -> Iterator[tuple[str, ToolCall, StoredMessage | None]]:
    for step in (step for step in clean if not step.truncated):
        results = step.results if step.is_answered else [None] * len(step.calls)
        for index, (call, result) in enumerate(zip(step.calls, results, strict=True)):
            yield call_key(step.head.id, index), call, result


def with_clean_steps(tx: Tx, run_id: int) -> list[Block]:
    rows = transcript.ROWS.where(messages.c.run_id == run_id).order_by(messages.c.id)
    return transcript.blocks(tx.rows(rows))


def report_title() -> str:
    return _("Checked against your words alone, with outside text hidden")


def report_lines(tx: Tx, run_id: int) -> list[str]:
    """Say what the clean steps asked for, and what came of it. Empty if there were none."""
    every = with_clean_steps(tx, run_id)
    if not (clean := [step for step in every if step.is_clean_step]):
        return []
    told = []
    for step in clean:
        for index, call in enumerate(step.calls):
            if result_for(call_key(step.head.id, index), every):
                text = _("{tool}: your words asked for this too, so it counted as yours")
            else:
                text = _("{tool}: asked for in the check only")
            told.append(text.format(tool=call.name))
    return told or [_("Your words alone asked for no action")]
