"""Waiting input becomes part of a turn, in the order it came."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import takewhile

from sqlalchemy import literal, select

from bot.agent import conversation, runs, transcript
from bot.agent.cards.proposal import RunTool
from bot.agent.handlers import split_command
from bot.agent.incoming import SAME_MOMENT, UNANSWERED, InputKind, InputState
from bot.agent.models import outages
from bot.agent.models.prompt import ToolCall
from bot.agent.transcript import Role
from bot.pipeline import input_text
from config.core import Tx
from config.providers import Tier
from config.tables import InboxRow, RunRow, inbox

MOST_PICTURES = 10
TAPPED = "[The owner tapped to approve this call.]"

_STATES = [*map(literal, map(str, UNANSWERED))]  # Plain values would be expanded on every call.
_UNANSWERED = select(inbox).where(inbox.c.state.in_(_STATES)).order_by(inbox.c.id)


def waiting(tx: Tx) -> Sequence[InboxRow]:
    return tx.rows(_UNANSWERED)


def ready(tx: Tx) -> list[InboxRow]:
    """Return the oldest inputs from one channel, once all are read and no more is expected."""
    return ready_among(tx, waiting(tx))


def ready_among(tx: Tx, rows: Sequence[InboxRow]) -> list[InboxRow]:
    batch = list(takewhile(lambda row: row.channel == rows[0].channel, rows))
    if not batch or any(row.state != InputState.WAITING for row in batch):
        return []
    return [] if batch[-1].wait_until and tx.now < batch[-1].wait_until else batch


def work_for(tx: Tx, channel: str) -> str | None:
    """Return a reference to the work that is being done for this channel now, if any."""
    if turn := runs.open_turn(tx):
        return (
            f"run:{turn.id}"
            if turn.channel == channel and not outages.is_waiting(tx, turn)
            else None
        )
    unread = tx.find(inbox, state=InputState.UNREAD)
    return f"inbox:{unread.id}" if unread and unread.channel == channel else None


def join(tx: Tx, run: RunRow) -> None:
    """Add the ready inputs from the turn's channel, as far as they fit. The rest waits."""
    if not (rows := [row for row in ready(tx) if row.channel == run.channel]):
        return
    inputs = [step for step in transcript.of_run(tx, run.id) if step.head.role == Role.INPUT]
    size = sum(step.size for step in inputs)
    pictures = sum(len(step.pictures) for step in inputs)
    written = inputs[0].head.at if inputs else None
    for row in rows:
        if row.kind == InputKind.APPROVED_CALL:
            if not size:  # It opens a turn of its own, so that it is the very next thing done.
                _take_approved_call(tx, run, row)
            return
        if written and not _same_moment(tx, written, row.sent_at):
            return
        written = written or row.sent_at
        after_deep = split_command(row.text)[1] if row.tier else ""
        worded = input_text.word(tx, row, after_deep or row.text)
        fits = size + len(worded.text) <= conversation.ROOM
        if size and not (fits and pictures + len(worded.pictures) <= MOST_PICTURES):
            return
        size, pictures = size + len(worded.text), pictures + len(worded.pictures)
        _take(tx, run, row, worded)


def join_approved_call(tx: Tx, run: RunRow) -> None:
    """Let a turn that has been waiting for its model carry out a tapped call, which needs none."""
    for row in ready(tx):
        if row.kind == InputKind.APPROVED_CALL and row.channel == run.channel:
            _take_approved_call(tx, run, row)
            return


def _same_moment(tx: Tx, first: datetime, other: datetime) -> bool:
    """True if both fit one turn, whose tools count "tomorrow" and "in an hour" from one time."""
    return abs(other - first) <= SAME_MOMENT and tx.local(first).date() == tx.local(other).date()


def _take(tx: Tx, run: RunRow, row: InboxRow, worded: input_text.Worded) -> None:
    data = {"attached": True, "pictures": worded.pictures, "has_text": worded.has_text}
    message_id = transcript.add(
        tx,
        run.id,
        Role.INPUT,
        worded.text,
        at=row.sent_at,
        inbox_id=row.id,
        outbox_id=row.quoted_id,
        outside=worded.outside,
        data=data if worded.attached else None,
    )
    earlier = filter(None, (row.edit_of, row.quoted_input_id))
    tx.derive(f"message:{message_id}", *(f"inbox:{row_id}" for row_id in earlier))
    tx.update(inbox, row.id, state=InputState.HANDLED, run_id=run.id)
    if tier := row.tier or tx.mark(conversation.NEXT_TIER):
        runs.raise_tier(tx, run.id, Tier(tier))
        tx.set_mark(conversation.NEXT_TIER, None)


def _take_approved_call(tx: Tx, run: RunRow, row: InboxRow) -> None:
    approved = RunTool.model_validate_json(row.text)
    transcript.add(tx, run.id, Role.INPUT, TAPPED, at=row.sent_at, inbox_id=row.id)
    calls = [
        asdict(ToolCall(f"call_approved_{row.id}_{index}", approved.tool, arguments))
        for index, arguments in enumerate((approved.arguments, *approved.more))
    ]
    transcript.add(tx, run.id, Role.MODEL, "", data={"calls": calls, "approved": True})
    tx.update(inbox, row.id, state=InputState.HANDLED, run_id=run.id)
