"""A mail that Ivy has written, as it is frozen on a card."""

from config.settings import Settings
from guard import sensitive
from guard.payloads import Value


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
