"""Waiting input becomes part of a turn, in the order it came."""

from collections.abc import Sequence
from itertools import takewhile

from sqlalchemy import select

from bot.agent import runs, transcript
from bot.agent.transcript import Role
from bot.pipeline import commands, conversation
from bot.pipeline.context import as_outside, stamp
from bot.pipeline.incoming import InputState
from config.core import Row, Tx
from config.providers import Tier
from config.tables import inbox, messages, outbox
from guard.payloads import message_of

_LONGEST_QUOTE = 4000
_WAITING = select(inbox).where(inbox.c.state == InputState.WAITING).order_by(inbox.c.id)


def waiting(tx: Tx) -> Sequence[Row]:
    return tx.rows(_WAITING)


def join(tx: Tx, run: Row) -> None:
    """Take what has come from the turn's channel. Another channel gets a turn of its own."""
    rows = list(takewhile(lambda row: row.channel == run.channel, waiting(tx)))
    if not rows:
        return
    steps = transcript.of_run(tx, run.id)
    room = conversation.ROOM - sum(step.size for step in steps if step.head.role == Role.INPUT)
    for row in rows:
        if (room := room - len(row.text)) < 0:
            return
        _take(tx, run, row)


def _take(tx: Tx, run: Row, row: Row) -> None:
    text, outside = commands.question_in(row), row.outside
    if row.outside:
        text = f"[The owner forwarded this]\n{as_outside(text)}"
    if row.quoted_id:
        quoted = tx.get(outbox, row.quoted_id)
        message = message_of(quoted)
        words = message.text[:_LONGEST_QUOTE]
        if row.quote and (len(row.quote) < len(words) / 2 or words != message.text):
            words += f"\n\nIn particular to: {row.quote[:_LONGEST_QUOTE]}"
        outside |= message.outside
        words = as_outside(words) if message.outside else words
        text = f"[In reply to your message of {stamp(tx, quoted.created_at)}:\n{words}]\n{text}"
    elif row.quote:  # Who wrote it cannot be known for sure.
        text, outside = f"[In reply to]\n{as_outside(row.quote[:_LONGEST_QUOTE])}\n{text}", True
    message_id = transcript.add(
        tx, run.id, Role.INPUT, text, inbox_id=row.id, outbox_id=row.quoted_id, outside=outside
    )
    tx.update(messages, message_id, at=row.sent_at)
    tx.update(inbox, row.id, state=InputState.HANDLED, run_id=run.id)
    if tier := row.tier or tx.mark(conversation.NEXT_TIER):
        runs.raise_tier(tx, run.id, Tier(tier))
        tx.set_mark(conversation.NEXT_TIER, None)
