"""Writes to the owner's mailbox, and mail that goes out."""

from guard.payloads import Value, Write


class Email(Value):
    message_id: str
    sender: str | None
    to: tuple[str, ...]
    subject: str
    body: str


class SendMail(Write):
    action, target, needs_approval, repeatable = "send_mail", "smtp", True, False

    email: Email


class SaveDraft(Write):
    action, target, needs_approval, repeatable = "save_draft", "imap", False, True

    email: Email


class RemoveDraft(Write):
    action, target, needs_approval, repeatable = "remove_draft", "imap", False, True

    message_id: str


class FileAsSent(Write):
    action, target, needs_approval, repeatable = "file_as_sent", "imap", False, True

    email: Email
