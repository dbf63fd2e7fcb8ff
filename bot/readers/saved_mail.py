"""Mail that was saved as a file, with the text of its attachments."""

import re
from collections.abc import Callable, Iterator
from zoneinfo import ZoneInfo

from bot.readers import planted
from bot.readers.contents import Document, document
from bot.readers.mail.message import MailMessage
from config.text import decoded

_MOST_READ = 30
# What starts each mail in a mailbox file: its sender and the time, then a header.
_SEPARATOR = re.compile(rb"^From \S+ .{0,60}\d:\d\d.{0,30}\n(?=[!-9;-~]+:)", re.MULTILINE)

TextOf = Callable[[str, str, bytes], str]


def read(content: bytes, zone: ZoneInfo | None, text_of: TextOf) -> Document:
    """Return each mail's text. `text_of` takes an attachment's name, media type and content."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):  # Saved again by an editor.
        content = decoded(content).encode()
    content = content.lstrip()
    if length := re.match(rb"(\d{1,10}) *\n", content):  # Apple Mail's own notes follow the mail.
        content = content[length.end() :][: int(length[1])]
    mails = _SEPARATOR.split(content) if content.startswith(b"From ") else [content]
    return document(
        line for mail in mails if mail for line in _lines(MailMessage(mail), zone, text_of)
    )


def _lines(message: MailMessage, zone: ZoneInfo | None, text_of: TextOf) -> Iterator[str]:
    sent = message.date and zone and f"{message.date.astimezone(zone):%a %Y-%m-%d %H:%M}"
    fields = {
        "Date": sent or message.header("Date"),
        "From": message.sender,
        **{name: message.header(name) for name in ("Reply-To", "To", "Cc", "Bcc")},
        "Subject": message.subject,
        "Attachments": "; ".join(file.name for file in message.files),
        "WARNING, suspicious": planted.warning(message),
    }
    head = "\n".join(f"{name}: {value}" for name, value in fields.items() if value)
    yield planted.visible(f"{head}\n\n{message.text or '[It shows no text.]'}\n")
    if message.hidden_text not in message.text:
        yield "[Left out: text that a mail program does not show, such as a preview line.]\n"
    for file in message.files[:_MOST_READ]:
        yield f"[Attachment: {file.name}]\n{text_of(*file)}\n"
    if unread := message.files[_MOST_READ:]:
        yield f"[Not read: the last {len(unread)} attachments.]\n"
