"""What the guard needs of a channel or an outside writer. Only the guard calls these."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from guard.outcomes import Attempt
from guard.payloads import Button, Write


@dataclass(frozen=True)
class Text:
    """One piece of a message. The lines above and below it are plain text."""

    body: str
    """As `Channel.split` made it."""
    above: str = ""
    below: str = ""
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes
    above: str = ""


ROOM_FOR_NOTES = 400
"""What `Channel.split` leaves free in each piece for `above` and `below`."""


class Channel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def window(self) -> timedelta | None:
        """How long after the owner's last input there it may be written to; None for always."""

    @property
    def ready(self) -> bool: ...

    def split(self, markdown: str) -> list[str]: ...

    async def send(self, part: Text | File) -> Attempt: ...

    async def edit(self, external_id: str, part: Text) -> Attempt: ...


class Writer(Protocol):
    async def perform(self, write: Write) -> Attempt: ...

    async def has_arrived(self, write: Write) -> bool:
        """True only on proof that an uncertain write took effect."""
