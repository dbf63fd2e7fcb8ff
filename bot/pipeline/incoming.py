"""What a channel hands to the pipeline."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto


class InputKind(StrEnum):
    TEXT = "text"
    TAP = "tap"
    UNREADABLE = "unreadable"
    """Something Ivy cannot take in, such as a sticker."""


class InputState(StrEnum):
    WAITING = "waiting"
    HANDLED = "handled"
    DROPPED = "dropped"


class Proof(Enum):
    WEB_TOKEN = auto()


@dataclass(frozen=True)
class Account:
    """A sender on a platform, who may be anybody."""

    id: str
    in_private_chat: bool


@dataclass(frozen=True)
class Incoming:
    channel: str
    external_id: str
    sender: Account | Proof
    kind: InputKind
    text: str
    """For a tap, the button's data."""
    sent_at: datetime | None = None
    quote: str | None = None
    quoted_external_id: str | None = None
    outside: bool = False
    """Somebody else's words, such as a forward."""
