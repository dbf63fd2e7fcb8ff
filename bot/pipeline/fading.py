"""Earlier turns without what only their own time needed, as each is paid for on every call."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from bot.agent import toolbox
from bot.agent.tool import SHOWN
from bot.agent.transcript import Block, Role
from config.core import Tx

_CACHED_FOR = timedelta(minutes=5)
_TURNS_KEPT_WHOLE = 3
_LONG = 600
_LEFT_OUT = "[Left out by now. Call the tool again if you need it.]"


def faded(tx: Tx, earlier: Sequence[Block], following: Block) -> list[Block]:
    """Long results go only at a pause, when the provider's cache has run out anyway."""
    before = earlier[: _last_pause([*earlier, following])]
    turns = {b.head.run_id: index for index, b in enumerate(before) if b.head.role == Role.INPUT}
    old = min([*turns.values()][-_TURNS_KEPT_WHOLE:], default=0)
    lasting = {tool.name for tool in toolbox.declared(tx) if not tool.fades}
    return [
        _shortened(block, lasting, old=index < old) if block.results else block
        for index, block in enumerate(earlier)
    ]


def _last_pause(blocks: Sequence[Block]) -> int:
    """The index of the block after it. What Ivy sent by herself involved no model."""
    talk = [(index, b.head.at) for index, b in enumerate(blocks) if _is_talk(b)]
    pauses = (index for (_, last), (index, at) in pairwise(talk) if at - last >= _CACHED_FOR)
    return max(pauses, default=0)


def _is_talk(block: Block) -> bool:
    return block.head.role != Role.SENT and block.head.run_id is not None


def _shortened(block: Block, lasting: Collection[str], *, old: bool) -> Block:
    results = []
    for call, result in zip(block.calls, block.results, strict=False):
        text = result.text.removesuffix(SHOWN)
        # What made a change must not be called again.
        fades = old and text == result.text and call.name not in lasting and len(text) > _LONG
        results.append(result._replace(text=_LEFT_OUT if fades else text))
    return replace(block, results=results)
