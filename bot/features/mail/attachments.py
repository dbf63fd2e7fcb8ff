"""The attachments of a draft: screening them, and holding them to what the card shows."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.features.mail.outgoing import Attachment, Email
from bot.readers import reading
from bot.readers.contents import Document, is_whole
from bot.readers.mail.message import LoadedFile, MailMessage
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from config.tables import files
from config.text import header_text, is_binary, searchable
from guard import secrets, sensitive

LARGEST_MB = 18  # Encoded, that is the 25 MB that most providers take.
DEEPEST = 3  # Mails within mails.
MOST_NESTED = 20  # Each takes a child process to read.

_MIME_HEADERS = re.compile(rb"(?i)(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)*?(?:mime-version|content-type):")


class Findings(NamedTuple):
    kinds: list[str]
    """Of barred numbers."""
    ibans: list[str]
    complete: bool


class _Contents(NamedTuple):
    text: str
    source: str = ""
    """With markup and headers, in whose ids only a secret is worth looking for."""
    files: Sequence[LoadedFile] = ()
    complete: bool = True


async def screen_all(chosen: Sequence[LoadedFile], settings: Settings) -> list[Findings]:
    """Scan the files. Raises UserError if they are too large, or one holds a secret."""
    if sum(len(file.content) for file in chosen) > LARGEST_MB * 10**6:
        raise UserError(f"Attachments may have {LARGEST_MB} MB in all.")
    return [await screen(file, settings) for file in chosen]


def for_card(number: int, file: LoadedFile, findings: Findings) -> Attachment:
    return Attachment(
        file_id=number,
        name=header_text(file.name) or "attachment",
        media_type=file.media_type,
        size=len(file.content),
        sha256=digest(file.content),
        sensitive=tuple(findings.kinds),
        ibans=tuple(findings.ibans),
        screened=findings.complete,
    )


def load_checked(tx: Tx, email: Email) -> list[LoadedFile]:
    """Return the exact bytes that the card stands for. Raises UserError if they are gone."""
    found = []
    for each in email.attachments:
        row = tx.find(files, id=each.file_id)
        if not row or digest(row.content) != each.sha256:
            raise UserError(_("An attachment is no longer stored as it was. Ask for a new draft."))
        found.append(LoadedFile(each.name, each.media_type, row.content))
    return found


async def screen(file: LoadedFile, settings: Settings) -> Findings:
    """Scan a file and, if it is a mail, its attachments. A secret raises UserError."""
    kinds: list[str] = []
    ibans: list[str] = []
    complete, queue = True, [(file, 0)]
    for each, depth in queue:  # It grows on the way.
        contents = await (asyncio.to_thread(_unpack, each) if _is_mail(each) else _read(each))
        everything = "\n".join([each.name, contents.text, contents.source])
        if await asyncio.to_thread(secrets.holds_secret, everything, settings):
            raise UserError(_("An attachment holds a password or key, and those never leave."))
        kinds += await asyncio.to_thread(sensitive.barred, contents.text, settings)
        ibans += await asyncio.to_thread(sensitive.ibans, contents.text)
        room = MOST_NESTED + 1 - len(queue) if depth < DEEPEST else 0
        queue.extend((inner, depth + 1) for inner in contents.files[:room])
        complete = complete and contents.complete and len(contents.files) <= room
    return Findings(list(dict.fromkeys(kinds)), list(dict.fromkeys(ibans)), complete)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_mail(file: LoadedFile) -> bool:
    """True for a saved mail, to which chat apps often give another media type."""
    named = file.media_type == "message/rfc822" or file.name.lower().endswith(".eml")
    return (named and b"\0" not in file.content) or bool(_MIME_HEADERS.match(file.content[:65_536]))


def _unpack(file: LoadedFile) -> _Contents:
    message = MailMessage(file.content)
    texts = [
        *(message.header(name) for name in ("From", "To", "Cc", "Subject")),
        *message.plain,
        *(text for html in message.html for text in (html.visible, html.hidden)),
        *(inner.name for inner in message.files),
    ]
    return _Contents(" | ".join(texts), message.source, message.files, message.is_intact)


async def _read(file: LoadedFile) -> _Contents:
    try:
        contents = await reading.read(*file)
        text = contents.text if isinstance(contents, Document) else ""
    except UserError:
        text = ""
    is_text = not is_binary(file.content) and b"%PDF-" not in file.content[:1024]
    source = await asyncio.to_thread(searchable, file.content) if is_text else ""
    return _Contents(text or source, source, complete=bool(text or source) and is_whole(text))
