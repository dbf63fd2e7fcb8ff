"""What features offer as proof of what a model's answer claims or promises."""

from datetime import datetime
from enum import StrEnum, auto
from typing import NamedTuple


class ClaimKind(StrEnum):
    """What a sentence can claim. A tool or a card says with `proves` which it makes true."""

    REMINDER = auto()
    FOLLOW_UP = auto()
    CALENDAR = auto()
    TODO = auto()
    MEMORY = auto()
    MAIL = auto()
    BOOKING = auto()


REPORTS_BACK = (ClaimKind.REMINDER, ClaimKind.FOLLOW_UP)
"""What a tool proves that sets up something which will write to the owner."""


class Promise(NamedTuple):
    """Something that is set up, and will write to the owner."""

    text: str
    due: datetime | None = None
    repeats: bool = False
    is_task: bool = False
    """Its message comes when the work is done, at no set time."""


class UnmetRequest(NamedTuple):
    """Something that the owner plainly asked for, and that is not stored."""

    kind: ClaimKind
    advice: str
    """Tells the owner how to get it without the model."""
