"""The one conversation across all channels, and where its summary takes over."""

from sqlalchemy import bindparam, func, select

from bot.agent import transcript
from bot.agent.transcript import Block, Role, StoredMessage
from config.core import Tx
from config.tables import SummaryRow, messages, summaries

NEXT_TIER = "next_tier"

# In characters, about four to a token. A prompt holds at most ROOM, even if compaction fails.
ROOM = 48_000
_MOST_ROWS = 2000


_BOUNDARY = select(summaries).order_by(summaries.c.id.desc()).limit(1)
_MESSAGE = transcript.ROWS.where(messages.c.id == bindparam("id"))
SINCE = messages.c.in_chat.is_(True) & (messages.c.id > bindparam("after"))
_NEWEST_FIRST = transcript.ROWS.where(SINCE).order_by(messages.c.id.desc()).limit(_MOST_ROWS)


def boundary(tx: Tx) -> SummaryRow | None:
    return tx.first(_BOUNDARY)


def summary(tx: Tx) -> StoredMessage | None:
    if not ((latest := boundary(tx)) and latest.message_id):
        return None
    return StoredMessage._make(tx.rows(_MESSAGE, id=latest.message_id)[0])


def since_summary(tx: Tx) -> list[Block]:
    return transcript.blocks(reversed(tx.rows(_NEWEST_FIRST, after=summarised_up_to(tx))))


def summarised_up_to(tx: Tx) -> int:
    latest = boundary(tx)
    return latest.up_to if latest else 0


def restart(tx: Tx) -> None:
    tx.insert(summaries, at=tx.now, up_to=tx.value(select(func.max(messages.c.id))) or 0)


def restart_at(tx: Tx, run_id: int) -> None:
    """Leave out all messages before this run. The summary stays."""
    latest, first = boundary(tx), transcript.of_run(tx, run_id)[0].head.id
    tx.insert(summaries, at=tx.now, up_to=first - 1, message_id=latest and latest.message_id)


def note_stopped(tx: Tx, run_id: int) -> None:
    transcript.add(tx, run_id, Role.NOTE, "[The owner stopped this. Do not take it up again.]")


def leave_out(tx: Tx, run_id: int) -> None:
    """Keep a run that crashes, or that the provider refuses, from poisoning every later prompt."""
    tx.change(messages.update().where(messages.c.run_id == run_id).values(in_chat=False))
