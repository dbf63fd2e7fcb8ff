"""Files in mail: fetching those that came, and screening those that are to go."""

import asyncio
import hashlib
from collections.abc import Sequence

from bot.mail.connection import look
from bot.mail.letter import File, Letter
from bot.media import reading
from config.core import Core, Tx
from config.errors import Problem
from config.i18n import _
from config.settings import Settings
from config.tables import files
from config.text import header_text
from guard import secrets, sensitive
from guard.writes.mail import Attachment, Email

LARGEST_MB = 18  # Encoded, that is the 25 MB that most providers take.


async def fetch(core: Core, mail_id: str) -> list[tuple[str, str, bytes]]:
    """Name, media type and content of each attachment. Raises Problem."""
    return await look(core.settings, lambda account: list(account.get(mail_id).letter.files))


async def text_of(file: File) -> str:
    """Raises Problem if it has no text that can be read."""
    if file.media_type == "message/rfc822":
        return await asyncio.to_thread(_forwarded, file.content)
    contents = await reading.read(*file)
    if not isinstance(contents, reading.Document):
        raise Problem(_("That is a picture or a recording. Send it to me in the chat instead."))
    return contents.text


async def freeze(core: Core, numbers: Sequence[int]) -> tuple[Attachment, ...]:
    with core.read() as tx:
        rows = {n: tx.find(files, id=n) if 0 < n < 2**31 else None for n in numbers}
    if sum(len(row.content) for row in rows.values() if row) > LARGEST_MB * 10**6:
        raise Problem(f"Attachments may have {LARGEST_MB} MB in all.")
    frozen = []
    for number, row in rows.items():
        if not row:
            raise Problem(f"There is no file {number}.")
        file = File(header_text(row.name) or "attachment", row.media_type, row.content)
        findings = await screen(file, core.settings)
        attachment = Attachment(
            file_id=number,
            name=file.name,
            media_type=file.media_type,
            size=len(file.content),
            sha256=digest(file.content),
            sensitive=tuple(findings or ()),
            screened=findings is not None,
        )
        frozen.append(attachment)
    return tuple(frozen)


def thaw(tx: Tx, email: Email) -> list[File]:
    """The very bytes that the card stands for. Raises Problem if they are gone."""
    found = []
    for each in email.attachments:
        row = tx.find(files, id=each.file_id)
        if not row or digest(row.content) != each.sha256:
            raise Problem(_("An attachment is no longer stored as it was. Ask for a new draft."))
        found.append(File(each.name, each.media_type, row.content))
    return found


async def screen(file: File, settings: Settings) -> list[str] | None:
    """The kinds of sensitive numbers in it, or None if it has no text. A secret raises Problem."""
    try:
        text = await text_of(file)
    except Problem:
        text = ""
    # Text in another encoding must not slip through.
    if file.content.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = file.content.decode("utf-16", "replace")
    elif not text and b"\0" not in file.content and b"%PDF-" not in file.content[:1024]:
        text = file.content.decode("cp1252", "replace")
    if await asyncio.to_thread(secrets.holds_secret, f"{file.name}\n{text}", settings):
        raise Problem(_("An attachment holds a password or key, and those never leave."))
    return await asyncio.to_thread(sensitive.found, text, settings) if text else None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _forwarded(content: bytes) -> str:
    letter = Letter(content)
    names = ", ".join(file.name for file in letter.files) or "none"
    return (
        f"From: {letter.sender}\nSubject: {letter.subject}\nAttachments: {names}\n\n{letter.text}"
    )
