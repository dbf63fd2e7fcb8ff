"""What was done in the part of the conversation that a summary now stands for."""

import re
from datetime import timedelta

from sqlalchemy import bindparam, func, select

from bot.agent.cards import board
from bot.agent.tool import SHOWN, CallOutcome
from bot.memory import lines
from bot.memory.tools import remember
from config.core import Row, Tx
from config.tables import approvals, messages, summaries, tool_calls
from guard.approvals import Stage

_MOST = 15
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
    .limit(_MOST)
)


def before(tx: Tx, boundary: Row) -> tuple[str, bool]:
    """From receipts, so that nothing is done twice for a summary's leaving it out.

    Also says whether outside text is among it.
    """
    since = boundary.at - _LOOKING_BACK
    [(start,)] = tx.rows(_START, since=since)
    rows = tx.rows(_CHANGES, start=start or 0, end=boundary.up_to, since=since)
    done = []
    for row in reversed(rows):
        card = tx.find(approvals, key=row.key)
        if card and card.state == Stage.REPLACED:
            continue
        text = f"Card {card.id}, {card.state}: {board.title(card)}" if card else _what(row)
        done.append(f"{tx.local(row.at):%a %H:%M} {lines.marked(text, row.outside, 160)}")
    text = "\n".join(["[Done already; do not repeat]", *done]) if done else ""
    return text, any(row.outside for row in rows)


def _what(row: Row) -> str:
    """The announcement's first line, or two if the first only leads in to a list."""
    first, _break, rest = row.text.removesuffix(SHOWN).partition("\n")
    text = f"{first} {rest.strip()}".partition("\n")[0] if first.endswith(":") else first
    return _ORNAMENT.sub("", text)
