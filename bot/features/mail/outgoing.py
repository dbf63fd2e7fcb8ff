"""A mail that Ivy writes: as frozen on a card, the checks it must pass, and as a message."""

import re
import uuid
from collections.abc import Sequence
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP

from bot.agent.outside.rewriting import checked_text
from bot.readers.mail.message import LoadedFile
from config.addresses import bare, parse_addresses
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from config.text import header_text
from guard import sensitive
from guard.payloads import Value

MOST_RECIPIENTS = 50
LONGEST_SUBJECT = 300
_LONGEST_RECIPIENT = 400
# Folding at the usual 78 characters would encode a long Message-ID, and break the thread.
_POLICY = SMTP.clone(refold_source="none")


class Attachment(Value):
    file_id: int
    name: str
    media_type: str
    size: int
    sha256: str
    sensitive: tuple[str, ...] = ()
    """The kinds of barred numbers found in its text when the draft was made."""
    ibans: tuple[str, ...] = ()
    screened: bool = True


class Email(Value):
    message_id: str
    sender: str | None
    to: tuple[str, ...]
    subject: str
    body: str
    cc: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    """The thread, ending with the mail that this answers."""
    attachments: tuple[Attachment, ...] = ()
    calendar: str = ""
    """An iCalendar document with a METHOD, which makes this an invitation (RFC 6047)."""

    @property
    def recipients(self) -> tuple[str, ...]:
        return (*self.to, *self.cc)

    def sensitive(self, settings: Settings) -> list[str]:
        """Return the kinds of numbers in it that Ivy sends to nobody."""
        names = (each.name for each in self.attachments)
        text = " | ".join([*self.recipients, self.subject, self.body, *names])
        attached = (kind for each in self.attachments for kind in each.sensitive)
        return list(dict.fromkeys([*sensitive.barred(text, settings), *attached]))


class NotAnAddress(UserError):
    pass


def new_email(settings: Settings, to: str, cc: str, subject: str, body: str) -> Email:
    """Return a checked draft, without thread or attachments. Raises UserError, in plain text."""
    too_many = _("At most {count} recipients. Take some out.").format(count=MOST_RECIPIENTS)
    if len(to) + len(cc) > MOST_RECIPIENTS * _LONGEST_RECIPIENT:
        raise UserError(too_many)
    recipients, copied = _addresses(to), _addresses(cc) if cc.strip() else {}
    if len(recipients | copied) > MOST_RECIPIENTS:
        raise UserError(too_many)
    if len(subject) > LONGEST_SUBJECT:
        text = _("At most {count} characters in the subject. Shorten it.")
        raise UserError(text.format(count=LONGEST_SUBJECT))
    sender = settings.mail_address
    domain = bare(sender).rpartition("@")[2] if sender else "ivy.invalid"
    return Email(
        message_id=f"<{uuid.uuid4().hex}@{domain}>",
        sender=sender,
        to=tuple(recipients.values()),
        cc=tuple(full for address, full in copied.items() if address not in recipients),
        subject=header_text(subject),
        body=checked_text(body),
    )


def _addresses(text: str) -> dict[str, str]:
    try:
        return {each.addr_spec.lower(): str(each) for each in parse_addresses(text)}
    except ValueError as error:
        raise NotAnAddress(f"{error}.") from error
    except RecursionError:  # The parser takes each open bracket for a comment within a comment.
        raise NotAnAddress(_("That is not a mail address like name@example.com.")) from None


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
