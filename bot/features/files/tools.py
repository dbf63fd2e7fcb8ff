"""Tools for files that the owner sent or wants."""

import re
from dataclasses import replace

from bot.agent import file_handles, toolbox
from bot.agent.cards.traces import Origin
from bot.agent.file_handles import Handle
from bot.agent.outside import paging
from bot.agent.outside.paging import Wanted, Words, view_of
from bot.agent.promises import ClaimKind
from bot.agent.tool import Call, Reading, Risk, always, tool
from bot.features.files.sums import sum_sheet
from bot.readers.documents import cache
from config.core import Tx
from config.errors import UserError
from config.tables import FileRow, attachments, files
from guard.payloads import Message
from guard.text import literal

_TEXT_TYPES = {"txt": "text/plain", "md": "text/markdown"}


@tool(
    risk=Risk.READ,
    topic="files",
    offered=toolbox.with_a_file,
    reads_file=always,
    origin=Origin.PASSED_ON,
)
async def read_attachment(
    call: Call, file: Handle, page: int = 1, find: Words = "", part: Words = ""
) -> Reading:
    """Read on in a file or a mail's attachment. find searches it (a|b for either); part reads its
    own pages or rows: "20-30", "3,7", "May!20-60"."""
    named = await file_handles.resolve(call, file)
    with call.run.core.read() as tx:
        attachment = tx.find(attachments, file_id=named.number) if named.number else None
    text: str | None
    if not attachment:  # It came by mail or from a folder, and has not been read yet.
        text = (await cache.document(call.run.core, *named.file)).text
    elif not (text := attachment.text):
        raise UserError(f"File {named.number} has no text.")
    reading = await view_of(call, text, Wanted(page, find, part), summing=sum_sheet.name)
    return await paging.with_pictures(call, reading, named.file.content, stored=named.number)


@tool(risk=Risk.LOCAL, topic="files", proves=[ClaimKind.TODO, ClaimKind.MAIL])
async def give_file(
    call: Call, file: Handle | None = None, name: str | None = None, text: str | None = None
) -> None:
    """Hand the owner a file by its number or attachment id, or text as a new .txt or .md file."""
    named = await file_handles.resolve(call, file) if file and file_handles.is_given(file) else None
    with call.run.write() as tx:
        if named:
            given = tx.get(files, named.store(tx, call))
        else:
            given = _written(tx, call, name or "", text or "")
        message = Message(text=f"📎 {literal(given.name)}", file_id=given.id, recorded=True)
        quoting = replace(call, tainted=True) if named else call  # Someone else may have named it.
        quoting.tell(tx, message, f"file:{given.id}")
        quoting.shown(tx, f"Handed over file {given.id}: {literal(given.name)}")


def _written(tx: Tx, call: Call, name: str, text: str) -> FileRow:
    if not (text.strip() and (named := re.fullmatch(r"\w[\w .-]{0,80}\.(txt|md)", name))):
        raise UserError("Give a file number, or a text and a simple name ending in .txt or .md.")
    columns = {"name": name, "media_type": _TEXT_TYPES[named[1]], "outside": call.tainted}
    file_id = tx.insert(files, at=tx.now, content=text.encode(), **columns)
    tx.derive(f"file:{file_id}", call.source)
    return tx.get(files, file_id)
