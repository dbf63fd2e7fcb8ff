"""Carrying out one admitted outbox row, a network call at a time.

Each call is stored as `sending` before it is made. One found in that state was interrupted,
and may have arrived.
"""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import select

from config.core import Core, Row, Tx
from config.i18n import _, moment
from config.tables import files, outbox, parts
from guard import approvals
from guard.exits import Channel, File, Text, Writer
from guard.outcomes import Accepted, Attempt, Delivered, Failed, Skipped, TryLater, Uncertain
from guard.payloads import Message, Revision, Write, message_of

log = logging.getLogger(__name__)

Result = Delivered | Skipped | Uncertain | Failed | TryLater

LATE_AFTER = timedelta(minutes=5)
_CALL_SECONDS = 120


class Progress(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"


async def send_message(core: Core, row: Row, channel: Channel) -> Result:
    with core.write() as tx:
        pieces = _pieces(tx, row, channel)
    doubtful = False
    for piece in pieces:
        while piece.state != Progress.SENT:
            doubts = piece.doubts + (piece.state == Progress.SENDING)
            if doubts > 1:  # It went once more, as a marked repeat; that is enough.
                doubtful = True
                break
            with core.write() as tx:
                tx.update(parts, piece.id, state=Progress.SENDING, doubts=doubts)
                part = _part(tx, row.id, piece, pieces, repeat=doubts > 0)
            attempt = await _call(channel.send(part))
            piece = _note(core, piece, attempt)
            if isinstance(attempt, TryLater | Failed):
                return attempt
    return Uncertain("no_answer") if doubtful else Delivered()


async def send_revision(core: Core, revision: Revision, channel: Channel) -> Result:
    with core.read() as tx:
        original = tx.get(outbox, revision.message_id)
        pieces = parts_of(tx, original.id)
        if original.target != channel.name or not pieces[-1].external_id:
            return Skipped("nothing_to_edit")
        part = _part(tx, original.id, pieces[-1], pieces, repeat=pieces[-1].doubts > 0)
    assert isinstance(part, Text)
    match attempt := await _call(channel.edit(pieces[-1].external_id, part)):
        case Accepted():
            return Delivered()
        case Uncertain(why):
            return TryLater(why)  # Editing twice does no harm.
        case _:
            return attempt


async def perform_write(core: Core, row: Row, write: Write, writer: Writer) -> Result:
    with core.write() as tx:
        if write.needs_approval and not approvals.covers(tx, row):
            return Failed("not_approved", _("I stopped an action that you had not approved."))
        call = tx.find(parts, outbox_id=row.id) or tx.get(parts, _add_part(tx, row, None))
        if call.state == Progress.SENT:
            return Delivered()
        interrupted = call.state == Progress.SENDING and not write.repeatable
        tx.update(parts, call.id, state=Progress.SENDING)
    attempt = Uncertain("interrupted") if interrupted else await _call(writer.perform(write))
    _note(core, call, attempt)
    match attempt:
        case Accepted():
            return Delivered()
        case Uncertain(why) if write.repeatable:
            return TryLater(why)
        case Uncertain():
            return Delivered("reconciled") if await writer.has_arrived(write) else attempt
        case _:
            return attempt


def has_begun(tx: Tx, row: Row) -> bool:
    """Whether some of it may be out already. Then it is finished, however stale."""
    return any(part.state != Progress.PENDING for part in parts_of(tx, row.id))


def late_note(tx: Tx, message: Message, sent_at: datetime) -> str:
    if message.due_at and sent_at - message.due_at > LATE_AFTER:
        return _("Late: this was due {when}.").format(when=moment(tx.local(message.due_at)))
    return ""


def parts_of(tx: Tx, outbox_id: int) -> Sequence[Row]:
    return tx.rows(select(parts).where(parts.c.outbox_id == outbox_id).order_by(parts.c.id))


def _pieces(tx: Tx, row: Row, channel: Channel) -> Sequence[Row]:
    """The stored split, so that a resumed message continues where it stopped."""
    if row.target == channel.name and (stored := parts_of(tx, row.id)):
        return stored
    message = message_of(row)
    tx.change(parts.delete().where(parts.c.outbox_id == row.id))
    tx.update(outbox, row.id, target=channel.name)
    if message.file_id:
        _add_part(tx, row, None)
    for body in channel.split(message.text):
        _add_part(tx, row, body)
    return parts_of(tx, row.id)


def _add_part(tx: Tx, row: Row, body: str | None) -> int:
    part_id: int = tx.insert(parts, outbox_id=row.id, body=body, state=Progress.PENDING)
    return part_id


def _part(tx: Tx, outbox_id: int, piece: Row, pieces: Sequence[Row], repeat: bool) -> Text | File:
    row = tx.get(outbox, outbox_id)  # Afresh: its status and buttons may have changed.
    message = message_of(row)
    notes = [
        _("↻ Possible repeat: the first try may have reached you.") if repeat else "",
        late_note(tx, message, row.settled_at or tx.now) if piece.id == pieces[0].id else "",
    ]
    above = "\n".join(filter(None, notes))
    if piece.body is None:
        assert message.file_id
        file = tx.get(files, message.file_id)
        return File(file.name, file.media_type, file.content, above)
    if piece.id != pieces[-1].id:
        return Text(piece.body, above)
    return Text(piece.body, above, message.status, message.buttons)


def _note(core: Core, piece: Row, attempt: Attempt) -> Row:
    with core.write() as tx:
        if isinstance(attempt, Accepted):
            tx.update(parts, piece.id, state=Progress.SENT, external_id=attempt.external_id)
        elif not isinstance(attempt, Uncertain):
            tx.update(parts, piece.id, state=Progress.PENDING)
        return tx.get(parts, piece.id)


async def _call(call: Awaitable[Attempt]) -> Attempt:
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            return await call
    except TimeoutError:
        return Uncertain("timeout")
    except Exception:
        log.exception("a send broke off")
        return Uncertain("internal")
