"""What is searched, and keeping it up to date."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from sqlalchemy import bindparam, func, select

from bot.agent import runs
from bot.agent.tool import NOTHING_TO_ADD
from bot.agent.transcript import Role
from bot.memory import owner
from bot.memory.kinds import Trust
from bot.memory.search import full_text, meaning
from bot.memory.search.full_text import Shelf
from bot.readers import words
from config.core import Core, Tx
from config.refs import parse_ref
from config.tables import MessageRow, messages, outbox
from config.tables.memory import MemoryRow, mentions
from config.tables.search import passages
from config.text import storable
from guard import isolation, secrets

CHAT = "chat"
"""The stream of the owner's conversation with Ivy."""

_UP_TO = "indexed_up_to"
_AT_ONCE = 200
_NEW_MESSAGES = (
    select(messages)
    .where(messages.c.in_chat, messages.c.id > bindparam("after"))
    .order_by(messages.c.id)
    .limit(_AT_ONCE)
)
_LAST_POSITION = select(func.max(passages.c.position)).filter_by(stream=bindparam("stream"))
_LAST_ANSWER = select(func.max(messages.c.id)).filter_by(run_id=bindparam("run"), role=Role.MODEL)


@dataclass(frozen=True)
class Imported:
    id: str
    at: datetime
    speaker: str
    text: str


def add_entry(tx: Tx, entry: MemoryRow) -> None:
    """Index a row of `memories`, in place of what was indexed for it."""
    ref = f"memory:{entry.id}"
    remove(tx, [ref])
    text = "\n".join(filter(None, (entry.text, entry.reason, entry.alternatives, entry.advice)))
    names = [row.name for row in tx.rows(select(mentions).filter_by(memory_id=entry.id))]
    tx.insert(
        passages,
        ref=ref,
        at=entry.created_at,
        speaker="",
        outside=entry.trust == Trust.OUTSIDE,
        field=entry.field,
        text=text,
        terms=_terms(Shelf.ENTRIES, text, entry.topic or "", *names),
    )


def add_imported(tx: Tx, stream: str, messages: Sequence[Imported]) -> int:
    """Add to the end of a stream the messages that it does not have yet, and count them."""
    stream = f"import:{storable(stream)}"
    first = position = _next_position(tx, stream)
    for message in messages:
        imported_id = storable(message.id)
        if tx.find(passages, stream=stream, imported_id=imported_id):
            continue
        speaker, text = (
            secrets.redact(storable(part), tx.settings) for part in (message.speaker, message.text)
        )
        passage_id = tx.insert(
            passages,
            ref="",
            at=message.at,
            speaker=speaker,
            outside=True,
            stream=stream,
            position=position,
            imported_id=imported_id,
            text=text,
            terms=_terms(Shelf.MESSAGES, text, speaker),
        )
        tx.update(passages, passage_id, ref=f"passage:{passage_id}")
        position += 1
    return position - first


def add_conversation(tx: Tx) -> None:
    """Index the next messages of finished turns. Read under the write lock, they still exist."""
    if not (rows := _unindexed(tx)):
        return
    position = _next_position(tx, CHAT)
    for row in rows:
        with isolation.isolated(tx, __name__):
            if _was_said(tx, row):
                _add_message(tx, row, position)
                position += 1
    touched = set(tx.touched)
    tx.set_mark(_UP_TO, str(rows[-1].id))
    tx.touched = touched  # This mark moves with every turn, and is no reason to wake a loop.


def _add_message(tx: Tx, row: MessageRow, position: int) -> None:
    text = row.text.replace(NOTHING_TO_ADD, "").strip()
    tx.insert(
        passages,
        ref=f"message:{row.id}",
        at=row.at,
        speaker="owner" if row.role == Role.INPUT else "Ivy",
        outside=row.outside,
        stream=CHAT,
        position=position,
        text=text,
        terms=_terms(Shelf.MESSAGES, text),
    )


def remove(tx: Tx, refs: Collection[str]) -> None:
    """Take out everything held for these references, vectors included."""
    every = list(refs)
    for start in range(0, len(every), _AT_ONCE):  # The database removes what hangs on a passage.
        tx.change(passages.delete().where(passages.c.ref.in_(every[start : start + _AT_ONCE])))


def purge(tx: Tx) -> None:
    """Rewrite the full-text index without the words of removed rows."""
    full_text.rewrite(tx)


async def keep_up(core: Core) -> None:
    """Index new messages, and embed whatever has no vector of the present model."""
    async with asyncio.TaskGroup() as group:
        group.create_task(meaning.keep_up(core))
        async for _change in core.watch():
            with core.read() as tx:
                behind = bool(_unindexed(tx))
            if behind:
                with core.write() as tx:
                    add_conversation(tx)


async def embed_missing(core: Core, progress: Callable[[int, int], None]) -> None:
    """Give every passage a vector, telling `progress` how many of how many. Raises UserError."""
    await meaning.embed_missing(core, progress)


def _unindexed(tx: Tx) -> Sequence[MessageRow]:
    rows = tx.rows(_NEW_MESSAGES, after=int(tx.mark(_UP_TO) or 0))
    if rows and (turn := runs.open_turn(tx)):  # Its answer may yet be corrected.
        return list(takewhile(lambda row: row.run_id != turn.id, rows))
    return rows


def _was_said(tx: Tx, row: MessageRow) -> bool:
    if not row.text.replace(NOTHING_TO_ADD, "").strip():
        return False
    if (
        row.role == Role.SENT and row.outbox_id
    ):  # A command's answer is recalled text, or a listing.
        return parse_ref(tx.get(outbox, row.outbox_id).key).kind != "answer"
    if row.role != Role.MODEL:
        return row.role == Role.INPUT and not owner.is_tap(tx, row.id)
    [(last,)] = tx.rows(_LAST_ANSWER, run=row.run_id)
    return not (row.data or {}).get("calls") and last == row.id


def _next_position(tx: Tx, stream: str) -> int:
    [(last,)] = tx.rows(_LAST_POSITION, stream=stream)
    return int(last or 0) + 1


def _terms(shelf: Shelf, *texts: str) -> str:
    return " ".join(shelf.label(words.indexed("\n".join(texts))))
