"""A frozen draft as a mail message."""

import re
from collections.abc import Sequence
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP

from bot.features.mail.outgoing import Email
from bot.readers.mail.message import LoadedFile

# Folding at the usual 78 characters would encode a long Message-ID, and break the thread.
_POLICY = SMTP.clone(refold_source="none")


def compose(email: Email, date: datetime, files: Sequence[LoadedFile]) -> EmailMessage:
    message = EmailMessage(policy=_POLICY)
    if email.sender:
        message["From"] = email.sender
    message["To"] = ", ".join(email.to)
    if email.cc:
        message["Cc"] = ", ".join(email.cc)
    message["Subject"] = email.subject
    message["Date"] = date
    message.set_raw("Message-ID", email.message_id)
    if email.references:
        message.set_raw("In-Reply-To", email.references[-1])
        message.set_raw("References", "\n ".join(email.references))
    message.set_content(email.body, cte="quoted-printable")
    if method := re.search(r"^METHOD:(\w+)", email.calendar, re.MULTILINE):
        # Base64 keeps the document's CRLF line ends.
        message.add_alternative(
            email.calendar.encode(),
            maintype="text",
            subtype="calendar",
            params={"method": method[1], "charset": "UTF-8"},
        )
    for name, media_type, content in files:
        simple = re.fullmatch(r"(?!message/|multipart/)([\w-]+)/([\w.+-]+)", media_type, re.ASCII)
        main, sub = simple.groups() if simple else ("application", "octet-stream")
        message.add_attachment(content, maintype=main, subtype=sub, filename=name)
    return message


def as_file(email: Email, date: datetime, files: Sequence[LoadedFile]) -> bytes:
    message = compose(email, date, files)
    message["X-Unsent"] = "1"  # Mail programs then open it for sending rather than reading.
    return message.as_bytes()
