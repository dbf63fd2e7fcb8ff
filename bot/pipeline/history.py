"""The conversation as a prompt shows it. Old parts are shortened, as each call pays for them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from sqlalchemy import bindparam, func, select

from bot.agent import conversation, pictures, toolbox
from bot.agent.cards import board
from bot.agent.fence import as_outside
from bot.agent.models.prompt import Entry
from bot.agent.tool import SHOWN, CallOutcome
from bot.agent.transcript import Block, Role, stamp
from bot.memory import lines
from bot.memory.tools import remember
from config.core import AnyRow, Tx
from config.tables import SummaryRow, approvals, messages, runs, summaries, tool_calls
from guard.approvals import Stage

_RECENT_BLOCKS = 8
_RECENT_PICTURES = 4
_PAUSE = timedelta(minutes=30)
_CACHED_FOR = timedelta(minutes=5)
_TURNS_KEPT_WHOLE = 3
_LONG = 600
_LEFT_OUT = "[Left out by now. Call the tool again if you need it.]"
_MOST_DONE = 15
_LOOKING_BACK = timedelta(days=7)
_ORNAMENT = re.compile(r"^\W+|\*\*")

# The last /new, or a summary that is old enough: no earlier message need be looked at.
_START = select(func.max(summaries.c.up_to)).where(
    summaries.c.message_id.is_(None) | (summaries.c.at <= bindparam("since"))
)
_CHANGES = (
    select(tool_calls.c.key, messages.c.at, messages.c.text, messages.c.outside)
    .join_from(tool_calls, messages)
    .where(tool_calls.c.outcome == CallOutcome.CHANGED, tool_calls.c.tool != remember.name)
    .where(messages.c.parent_id.between(bindparam("start"), bindparam("end")))
    .where(tool_calls.c.at > bindparam("since"), messages.c.in_chat.is_(True))
    .order_by(messages.c.parent_id.desc(), messages.c.id.desc())
    .limit(_MOST_DONE)
)


def earlier_entries(
    tx: Tx, earlier: Sequence[Block], own: Sequence[Block], run_id: int
) -> list[Entry]:
    with_pictures = _still_in_view(tx, earlier[-_RECENT_BLOCKS:])
    return _entries(tx, _faded(tx, earlier, own[0]), run_id, None, with_pictures)


def own_entries(tx: Tx, own: Sequence[Block], run_id: int) -> list[Entry]:
    return _entries(tx, own, run_id, tx.now, pictures.newest(own, pictures.MOST_IN_A_RUN))


def _entries(
    tx: Tx,
    blocks: Sequence[Block],
    run_id: int,
    last: datetime | None,
    with_pictures: Collection[int],
) -> list[Entry]:
    """Return the blocks as entries. After a pause an input has its time, for its "tomorrow"."""
    entries = []
    for block in blocks:
        head = block.head
        if head.role == Role.SENT:
            text = as_outside(head.text) if head.outside else head.text
            entries.append(
                Entry("user", f"[You sent the owner this, {stamp(tx, head.at)}]\n{text}")
            )
        elif head.role == Role.INPUT:
            paused = not last or abs(head.at - last) > _PAUSE
            text = f"[{stamp(tx, head.at)}]\n{head.text}" if paused else head.text
            entries += pictures.added(tx, [Entry("user", text)], block, run_id, with_pictures)
        else:
            entries += pictures.added(tx, block.entries(run_id), block, run_id, with_pictures)
        last = head.at
    return entries


def _still_in_view(tx: Tx, recent: Sequence[Block]) -> list[int]:
    """Return the latest blocks whose pictures a model has coped with. Older ones cost too much."""
    seen = [
        block
        for block in recent
        if block.pictures
        and tx.find(runs, id=block.head.run_id, outcome="answered")
        and not pictures.were_left_out(tx, block.head.run_id)
    ]
    return pictures.newest(seen[-_RECENT_PICTURES:], 2 * pictures.AT_A_TIME)


def _faded(tx: Tx, earlier: Sequence[Block], following: Block) -> list[Block]:
    """Leave out long, old results, but only at a pause, when the provider's cache is cold."""
    before = earlier[: _last_pause([*earlier, following])]
    turns = {b.head.run_id: index for index, b in enumerate(before) if b.head.role == Role.INPUT}
    old = min([*turns.values()][-_TURNS_KEPT_WHOLE:], default=0)
    lasting = {tool.name for tool in toolbox.declared(tx) if not tool.fades}
    return [
        _shortened(block, lasting, old=index < old) if block.results else block
        for index, block in enumerate(earlier)
    ]


def _last_pause(blocks: Sequence[Block]) -> int:
    """Return the index of the block after the last pause in the model's work."""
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


def summary_text(tx: Tx) -> tuple[str, bool]:
    """Return the summary of the older conversation, and whether it holds outside text."""
    if not ((summary := conversation.summary(tx)) and (boundary := conversation.boundary(tx))):
        return "", False
    done, outside = _done_before(tx, boundary)
    told = as_outside(summary.text) if summary.outside else summary.text
    text = f"[Summary of the conversation so far]\n{told}\n\n{done}"
    return text.strip(), summary.outside or outside


def _done_before(tx: Tx, boundary: SummaryRow) -> tuple[str, bool]:
    """List the changes in the summarised part, and say whether they hold outside text.

    They come from receipts, so that nothing is done twice because a summary left it out.
    """
    since = boundary.at - _LOOKING_BACK
    [(start,)] = tx.rows(_START, since=since)
    rows = tx.rows(_CHANGES, start=start or 0, end=boundary.up_to, since=since)
    done = []
    for row in reversed(rows):
        card = tx.find(approvals, key=row.key)
        if card and card.state == Stage.REPLACED:
            continue
        text = f"Card {card.id}, {card.state}: {board.title(card)}" if card else _headline(row)
        done.append(f"{tx.local(row.at):%a %H:%M} {lines.marked(text, row.outside, 160)}")
    text = "\n".join(["[Done already; do not repeat]", *done]) if done else ""
    return text, any(row.outside for row in rows)


def _headline(row: AnyRow) -> str:
    """Return the announcement's first line, or two if the first only leads in to a list."""
    first, _break, rest = row.text.removesuffix(SHOWN).partition("\n")
    text = f"{first} {rest.strip()}".partition("\n")[0] if first.endswith(":") else first
    return _ORNAMENT.sub("", text)
