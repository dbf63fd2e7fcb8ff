"""The files that a model can name: a stored one by its number, a mail's attachment by its id."""

import re
from dataclasses import dataclass

from sqlalchemy import select

from bot.agent.tool import Call
from bot.features.mail import attachments, ids
from bot.pipeline import conversation
from bot.readers.mail.message import LoadedFile
from config.core import Tx
from config.errors import UserError
from config.tables import files, messages, tool_calls
from config.text import header_text, storable

Handle = str | int

_NUMBER = re.compile(r"(file[ :]?)?#?([0-9]{1,18})", re.IGNORECASE)
_LISTING = re.compile(r"^Attachments: .*", re.MULTILINE)


@dataclass(frozen=True)
class NamedFile:
    file: LoadedFile
    number: int | None
    """None for a mail's attachment."""

    def store(self, tx: Tx, call: Call) -> int:
        """Returns the file's number. A mail's attachment is copied to get one."""
        if self.number:
            return self.number
        number: int = tx.insert(files, at=tx.now, outside=True, **self.file._asdict())
        tx.derive(f"file:{number}", call.source)
        return number


def is_given(handle: Handle | None) -> bool:
    """False for what small models fill in where they mean nothing."""
    return str(handle or "").strip() not in ("", "0")


def is_handle(text: str) -> bool:
    """Tell a handle from a workspace path, which `file1` may well be."""
    return bool(re.fullmatch(r"(file )?[0-9]{1,18}", text) or ids.parse_attachment(text))


def of_stored(number: int) -> str:
    """A handle that no attachment can be taken for."""
    return f"file {number}"


async def resolve(call: Call, handle: Handle) -> NamedFile:
    """Raises UserError unless the handle names exactly one file."""
    text = str(handle).strip()
    if attachment := ids.parse_attachment(text):
        mail_id, position = attachment
        file = attachments.numbered(await attachments.fetch(call.run.core, mail_id), position)
        name = header_text(storable(file.name)) or "attachment"
        return NamedFile(file._replace(name=name), None)
    if not (named := _NUMBER.fullmatch(text)):
        raise UserError("Give a stored file's number, or an attachment's id as read_mail lists it.")
    number = int(named[2])
    with call.run.core.read() as tx:
        row = tx.find(files, id=number)
        is_clear = named[1] or call.approved  # A tapped call was checked before its card.
        advice = None if is_clear else _advice_on_attachment(tx, call, number)
    if advice:
        stored = f' For the stored file, write "{of_stored(number)}".' if row else ""
        raise UserError(f"{number} is unclear. For the mail's attachment, {advice}.{stored}")
    if not row:
        raise UserError(f"There is no file {number}.")
    return NamedFile(LoadedFile(row.name, row.media_type, row.content), number)


def _advice_on_attachment(tx: Tx, call: Call, number: int) -> str | None:
    """How to name the attachment with this number that the model was shown last, if any."""
    in_chat = messages.c.in_chat & (messages.c.id > conversation.summarised_up_to(tx))
    readings = (
        select(messages.c.text)
        .join(tool_calls, tool_calls.c.result_id == messages.c.id)
        .where(
            tool_calls.c.tool == "read_mail",
            in_chat if call.channel else messages.c.run_id == call.run.id,
        )
        .order_by(messages.c.id.desc())
    )
    for (text,) in tx.rows(readings):
        for listing in reversed(_LISTING.findall(text)):
            for shown in ids.ATTACHMENT.finditer(listing):
                if int(shown[2]) == number:
                    return f'write "{shown[0]}"'
            if re.search(rf"[:;] {number}\. ", listing):  # A conversation from before these ids.
                return "search and read the mail again, which shows its id"
    return None
