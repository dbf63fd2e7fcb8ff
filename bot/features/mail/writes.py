"""Writes to the owner's mailbox, and mail that goes out."""

from datetime import datetime

from bot.features.mail.outgoing import Email
from config.i18n import _
from guard.payloads import Described, Value, Write


class SendMail(Write):
    action, target, needs_approval, repeatable = "send_mail", "smtp", True, False
    label = staticmethod(lambda: _("Send a mail"))
    target_label = staticmethod(lambda: _("Mail"))
    # It goes from a thread, which would go on beside the next try. Its sockets end a silence.
    time_limit = None

    email: Email
    first_time: tuple[str, ...] | None = ()
    """Recipients that the owner has never written to. None: the mailbox did not answer."""
    original: Email | None = None
    """What Ivy wrote, if `email` is the owner's own version from their mail program."""
    known_sent: int = 0
    """The UID of the last similar mail in Sent that the owner has been told of."""
    known_sent_numbering: str = ""
    """The account and UIDVALIDITY in which `known_sent` holds."""


class MailboxWrite(Write):
    target, time_limit = "imap", None  # As for `SendMail`.
    target_label = staticmethod(lambda: _("Mailbox"))


class SaveDraft(MailboxWrite):
    action, needs_approval, repeatable = "save_draft", False, True
    label = staticmethod(lambda: _("Put a draft in Drafts"))
    doubt_matters = False  # Its failure hands the owner the draft as a file.

    email: Email

    @staticmethod
    def key(message_id: str) -> str:
        return f"draft:save:{message_id}"


class RemoveDraft(MailboxWrite):
    action, needs_approval, repeatable = "remove_draft", False, True
    label = staticmethod(lambda: _("Take a draft out of Drafts"))

    email: Email | None = None
    """Only a copy that still reads like this is removed."""


class FileAsSent(MailboxWrite):
    """A copy goes to Sent, and the mail that it answers is marked."""

    action, needs_approval, repeatable = "file_as_sent", False, True
    label = staticmethod(lambda: _("Put a copy in Sent"))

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


class FlagMail(MailboxWrite):
    action, needs_approval, repeatable = "flag_mail", False, True
    label = staticmethod(lambda: _("Change the flag of a mail"))

    mails: tuple[Place, ...]
    flagged: bool


class ArchiveMail(MailboxWrite):
    action, needs_approval, repeatable = "archive_mail", False, True
    label = staticmethod(lambda: _("Archive mail"))

    mails: tuple[Place, ...]


class UnarchiveMail(MailboxWrite):
    action, needs_approval, repeatable = "unarchive_mail", False, True
    label = staticmethod(lambda: _("Bring mail back from the archive"))

    mails: tuple[Place, ...]


class DeleteMail(MailboxWrite, Described):
    action, needs_approval, repeatable = "delete_mail", True, True

    mails: tuple[Place, ...]
    trash: str | None
    """None: for good."""
