"""Everything that can leave Ivy, as values. They are stored as JSON: only add optional fields."""

import hashlib
import json
from datetime import datetime
from enum import StrEnum
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from config.core import Row


class Kind(StrEnum):
    """Decides the hourly limit, and whether quiet hours apply."""

    REPLY = "reply"
    TIMED = "timed"
    RESULT = "result"
    UNPROMPTED = "unprompted"
    WRITE = "write"


class Aside(StrEnum):
    """A message that only makes up for a channel's shortcomings. It is no part of the
    conversation, stays on its channel, and is dropped rather than held."""

    KNOCK = "knock"
    ECHO = "echo"


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Button(Value):
    label: str
    data: str


class Payload(Value):
    action: ClassVar[str]

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Message(Payload):
    """Markdown for the owner."""

    action = "message"

    text: str
    buttons: tuple[Button, ...] = ()
    status: str = ""
    """A plain line under the text that says what became of a card."""
    revisions: int = 0
    file_id: int | None = None
    due_at: datetime | None = None
    """When the owner expects it; much later than that, it is marked late."""
    urgent: bool = False
    alone: bool = False
    """Never fold this into a digest or briefing."""
    recorded: bool = False
    """The conversation holds it already."""
    outside: bool = False
    title: str = ""
    aside: Aside | None = None

    @property
    def heading(self) -> str:
        """One line by which to refer to it."""
        return self.title or self.text.partition("\n")[0][:300]


class Revision(Payload):
    """Bring a sent message's status line and buttons up to date."""

    action = "revision"

    message_id: int
    worth_a_message: bool = False
    """On a channel that cannot edit."""


class Write(Payload):
    """A change to something outside the database."""

    target: ClassVar[str]
    needs_approval: ClassVar[bool]
    repeatable: ClassVar[bool]
    """Doing it twice is the same as doing it once."""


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


class SaveProfile(Write):
    action, target, needs_approval, repeatable = "save_profile", "home", True, True

    text: str
    replaces: str
    """The fingerprint of USER.md when this was proposed."""


_KINDS: list[type[Payload]] = [Message, Revision, *Write.__subclasses__()]
_TYPES = {kind.action: kind for kind in _KINDS}


def payload_of(row: Row) -> Payload:
    """The payload of an outbox or approvals row."""
    return _TYPES[row.action].model_validate(row.payload)


def message_of(row: Row) -> Message:
    return Message.model_validate(row.payload)


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
