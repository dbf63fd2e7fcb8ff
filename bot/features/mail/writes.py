"""Writes to the owner's mailbox, and mail that goes out."""

from datetime import datetime

from bot.features.mail.outgoing import Email
from guard.payloads import Described, Value, Write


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
