"""Writes to the owner's mailbox, and mail that goes out."""

from datetime import datetime

from config.settings import Settings
from guard import sensitive
from guard.payloads import Described, Value, Write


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
        """The kinds of numbers in it that Ivy sends to nobody."""
        names = (each.name for each in self.attachments)
        text = " | ".join([*self.recipients, self.subject, self.body, *names])
        attached = (kind for each in self.attachments for kind in each.sensitive)
        return list(dict.fromkeys([*sensitive.barred(text, settings), *attached]))


class SendMail(Write):
    action, target, needs_approval, repeatable = "send_mail", "smtp", True, False

    email: Email
    first_time: tuple[str, ...] | None = ()
    """Recipients that the owner has never written to. None: the mailbox did not answer."""
    original: Email | None = None
    """What Ivy wrote, if `email` is the owner's own version from their mail program."""
    known_sent: int = 0
    """The UID of the last similar mail in Sent that the owner has been told of."""
    known_sent_numbering: str = ""
    """The account and UIDVALIDITY in which `known_sent` holds."""


class SaveDraft(Write):
    action, target, needs_approval, repeatable = "save_draft", "imap", False, True

    email: Email

    @staticmethod
    def key(message_id: str) -> str:
        return f"draft:save:{message_id}"


class RemoveDraft(Write):
    action, target, needs_approval, repeatable = "remove_draft", "imap", False, True

    email: Email | None = None
    """Only a copy that still reads like this is removed."""


class FileAsSent(Write):
    """A copy goes to Sent, and the mail that it answers is marked."""

    action, target, needs_approval, repeatable = "file_as_sent", "imap", False, True

    email: Email


class Place(Value):
    """Where a mail is, and how to know it again once it has moved."""

    folder: str
    validity: int
    uid: int
    message_id: str
    size: int
    # The first release stored none of these.
    account: str = ""
    received: datetime | None = None
    fingerprint: str = ""


class FlagMail(Write):
    action, target, needs_approval, repeatable = "flag_mail", "imap", False, True

    mails: tuple[Place, ...]
    flagged: bool


class ArchiveMail(Write):
    action, target, needs_approval, repeatable = "archive_mail", "imap", False, True

    mails: tuple[Place, ...]


class UnarchiveMail(Write):
    action, target, needs_approval, repeatable = "unarchive_mail", "imap", False, True

    mails: tuple[Place, ...]


class DeleteMail(Described):
    action, target, needs_approval, repeatable = "delete_mail", "imap", True, True

    mails: tuple[Place, ...]
    trash: str | None
    """None: for good."""
