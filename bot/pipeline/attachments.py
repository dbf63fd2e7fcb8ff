"""The stage between storing an input and its turn: fetch what came with it, and read it."""

import asyncio
import logging
import mimetypes
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial

from sqlalchemy import select

from bot.agent import answering, pictures
from bot.agent.fence import PAGE
from bot.agent.incoming import Attachment, Download, InputState, NotFetched, too_large
from bot.pipeline.speech import speech
from bot.readers import reading
from bot.readers.contents import Document, Picture, scanned_pages
from bot.readers.documents import cache
from config import faults
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import AttachmentRow, FileRow, InboxRow, attachments, files, inbox
from config.text import header_text, storable
from guard import storage
from guard.payloads import Message
from guard.text import literal

log = logging.getLogger(__name__)

Fetcher = Callable[[str], Awaitable[Download]]

_UNREAD = select(inbox).where(inbox.c.state == InputState.UNREAD).order_by(inbox.c.id)
_MOST_ATTEMPTS = 3
_PAUSES_BETWEEN_DOWNLOADS = (0, 2, 8)
_TICKS_TO_WAIT_FOR_ROOM = 30


async def read_them(core: Core, fetchers: Mapping[str, Fetcher]) -> None:
    async for _change in core.watch(attachments):
        while row := _next(core):
            await core.unless(_read_or_explain(core, row, fetchers), inbox, partial(_is_over, row))


def store(tx: Tx, inbox_id: int, attachment: Attachment) -> None:
    name, media_type = storable(attachment.name)[-150:], storable(attachment.media_type)
    file_id = None
    if attachment.content is not None:
        file_id = _store_file(tx, inbox_id, name, media_type, attachment.content)
    tx.insert(
        attachments,
        inbox_id=inbox_id,
        name=name,
        media_type=media_type,
        spoken=attachment.spoken,
        locator=attachment.locator,
        file_id=file_id,
    )


def refuse_too_large(name: str, tx: Tx, row: InboxRow) -> None:
    answering.post(tx, row, _cannot_read(row, name, too_large()))


def refuse_unreadable(tx: Tx, row: InboxRow) -> str:
    cause = _(
        "I cannot take in videos, stickers or polls. Send text, a voice note, a photo or a file."
    )
    return _cannot_read(row, "", cause).text


def _store_file(tx: Tx, inbox_id: int, name: str, media_type: str, content: bytes) -> int:
    media_type = media_type.partition(";")[0].strip().lower()
    if not mimetypes.guess_extension(media_type):  # It goes into headers later.
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    name = header_text(name)[-150:] or f"file{mimetypes.guess_extension(media_type) or ''}"
    file_id: int = tx.insert(
        files, at=tx.now, name=name, media_type=media_type, content=content, outside=True
    )
    tx.derive(f"file:{file_id}", f"inbox:{inbox_id}")
    return file_id


def _cannot_read(row: InboxRow, name: str, cause: object) -> Message:
    text = f"📎 **{literal(name)}**: {cause}" if name else f"📎 {cause}"
    if row.text.strip() and not row.outside:
        unheeded = _("I have not acted on the words that came with it: “{words}”")
        text += f"\n\n{unheeded.format(words=literal(row.text))}"
    return Message(text=text, outside=bool(name))


def _next(core: Core) -> InboxRow | None:
    with core.read() as tx:
        return tx.first(_UNREAD)


def _is_over(row: InboxRow, tx: Tx) -> bool:
    """True if the input has been read, or dropped by /stop."""
    return bool(tx.get(inbox, row.id).state != InputState.UNREAD)


async def _read_or_explain(core: Core, row: InboxRow, fetchers: Mapping[str, Fetcher]) -> None:
    with core.write() as tx:
        attachment = tx.find(attachments, inbox_id=row.id)
        assert attachment
        tx.update(attachments, attachment.id, attempts=attachment.attempts + 1)

    def excuse(tx: Tx) -> None:
        """Take the attempt back: a shutdown or a full disk is no fault of the file's."""
        tx.update(attachments, attachment.id, attempts=attachment.attempts)

    broke = _("Reading this went wrong on my side. The details are in my log.")
    try:
        if attachment.attempts >= _MOST_ATTEMPTS:
            raise UserError(broke)
        await _read(core, row, attachment, await _file(core, row, attachment, fetchers))
        return
    except UserError as problem:
        cause = str(problem)
    except asyncio.CancelledError:
        with core.write() as tx:
            excuse(tx)
        raise
    except Exception as error:
        if faults.storage_trouble(error):
            await storage.commit_with_retry(core, excuse)
            await asyncio.sleep(_TICKS_TO_WAIT_FOR_ROOM * core.clock.tick)
            raise
        log.exception("the attachment of input %s could not be read", row.id)
        cause = broke
    with core.write() as tx:
        if not _is_over(row, tx):
            tx.update(inbox, row.id, state=InputState.HANDLED)
            answering.post(tx, row, _cannot_read(row, attachment.name, cause))


async def _file(
    core: Core, row: InboxRow, attachment: AttachmentRow, fetchers: Mapping[str, Fetcher]
) -> FileRow:
    if not (file_id := attachment.file_id):
        assert attachment.locator is not None  # It is kept until the file is stored.
        download = await _download(core, fetchers[row.channel], attachment.locator)
        name = attachment.name or download.name
        with core.write() as tx:
            file_id = _store_file(tx, row.id, name, attachment.media_type, download.content)
            tx.update(attachments, attachment.id, file_id=file_id, locator=None)
    with core.read() as tx:
        return tx.get(files, file_id)


async def _download(core: Core, fetch: Fetcher, locator: str) -> Download:
    for pause in _PAUSES_BETWEEN_DOWNLOADS:
        await asyncio.sleep(pause * core.clock.tick)
        with suppress(NotFetched):
            return await fetch(locator)
    raise UserError(_("I could not download this from the chat service. Please send it again."))


async def _read(core: Core, row: InboxRow, attachment: AttachmentRow, file: FileRow) -> None:
    contents = await cache.read(core, file.name, file.media_type, file.content)
    heard, pages = None, {}
    if isinstance(contents, Document):
        scanned = scanned_pages(contents.text[:PAGE])
        pages = await reading.draw(file.content, scanned[: pictures.AT_A_TIME])
    elif not isinstance(contents, Picture):
        heard = await speech.transcribe(core, row, contents, file.content)
    with core.write() as tx:
        if _is_over(row, tx):
            return
        tx.update(inbox, row.id, state=InputState.WAITING)
        if isinstance(contents, Picture):
            picture_id = _store_file(tx, row.id, "photo.jpg", "image/jpeg", contents.jpeg)
            tx.update(attachments, attachment.id, picture_id=picture_id, spoken=False)
        elif isinstance(contents, Document):
            tx.update(attachments, attachment.id, text=storable(contents.text), spoken=False)
            pictures.store_pages(tx, pages, f"inbox:{row.id}", f"file:{file.id}")
        elif heard:
            tx.update(attachments, attachment.id, text=heard)
            answering.post(tx, row, Message(text=f"🎙 {literal(heard)}", recorded=True))
