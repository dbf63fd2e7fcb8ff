"""Earlier turns without what only their own time needed, as each is paid for on every call."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from bot.agent.tool import SHOWN
from bot.agent.transcript import Block, Role, Stored

_CACHED_FOR = timedelta(minutes=5)
_TURNS_KEPT_WHOLE = 3
_LONG = 600
_LEFT_OUT = "[Left out by now. Call the tool again if you need it.]"


def faded(earlier: Sequence[Block], following: Block) -> list[Block]:
    """Long results go only at a pause, when the provider's cache has run out anyway."""
    before = earlier[: _last_pause([*earlier, following])]
    turns = [index for index, block in enumerate(before) if block.head.role == Role.INPUT]
    old = min(turns[-_TURNS_KEPT_WHOLE:], default=0)
    return [
        replace(block, results=[_result(each, old=index < old) for each in block.results])
        if block.results
        else block
        for index, block in enumerate(earlier)
    ]


def _last_pause(blocks: Sequence[Block]) -> int:
    """The index of the block after it. What Ivy sent by herself involved no model."""
    talk = [(index, b.head.at) for index, b in enumerate(blocks) if b.head.role != Role.SENT]
    pauses = (index for (_, last), (index, at) in pairwise(talk) if at - last >= _CACHED_FOR)
    return max(pauses, default=0)


def _result(result: Stored, *, old: bool) -> Stored:
    text = result.text.removesuffix(SHOWN)
    was_read = text == result.text
    return result._replace(text=_LEFT_OUT if old and was_read and len(text) > _LONG else text)
