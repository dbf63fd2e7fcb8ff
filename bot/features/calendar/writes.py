"""Writes to the owner's calendars."""

from enum import StrEnum

from bot.features.mail.writes import SendMail
from bot.readers.calendar.events import Wish
from config.i18n import _
from guard.payloads import Described, Write


class Notice(StrEnum):
    """How guests learn of a change. Those whom the server leaves out may get mails besides."""

    SERVER = "server"
    MAIL = "mail"
    NONE = "none"


class EventChange(Write):
    """`before` and `after` are fingerprints of the event, empty where it does not exist."""

    target, repeatable = "calendar", True
    target_label = staticmethod(lambda: _("Calendar"))

    wish: Wish
    before: str
    after: str
    rest: str = ""
    """The fingerprint of the new series that a split makes."""
    guests: tuple[str, ...] = ()
    """The attendees that the owner has been shown."""
    unscheduled: tuple[str, ...] = ()
    """Those whom even a server that does scheduling does not tell."""

    @property
    def must_finish(self) -> bool:
        return self.wish.as_of is not None


class ChangeOwnEvent(EventChange):
    """A change of which nobody is told."""

    action, needs_approval = "change_own_event", False
    label = staticmethod(lambda: _("Change the calendar"))

    restore: str | None = None
    """For Undo: the document to put back instead of fulfilling the wish."""


class SendInvitation(SendMail, Described):
    """An iMIP mail: an invitation, an update, a cancellation or a refusal."""

    action = "send_invitation"

    @property
    def key(self) -> str:
        """That of its approval. Two cards for one change hold the same mail."""
        return f"invitation:{self.email.message_id}"


class ChangeSharedEvent(EventChange, Described):
    action, needs_approval = "change_shared_event", True

    notice: Notice = Notice.SERVER
    mails: tuple[SendInvitation, ...] = ()
    """They go out once the change is saved."""
    announcement: str = ""
    undo: ChangeOwnEvent | None = None
    """Offered with `announcement` if nobody is told."""

    def follow_ups(self) -> dict[str, Write]:
        return {mail.key: mail for mail in self.mails}
