"""Writes to the owner's calendars."""

from datetime import datetime

from guard.payloads import Described, Value, Write


class Wish(Value):
    """What is to become of one event. Whatever is empty stays as it is."""

    source: str
    ref: str
    zone: str
    new_uid: str = ""
    occurrence: datetime | None = None
    """Where the series' rule puts the occurrence that was picked."""
    series: bool = False
    cancel: bool = False
    title: str = ""
    place: str = ""
    notes: str = ""
    start: datetime | None = None
    end: datetime | None = None
    all_day: bool = False
    repeat: str = ""
    invite: tuple[str, ...] = ()
    organizer: str = ""


class ChangeOwnEvent(Write):
    """`before` and `after` are fingerprints of the event, empty where it does not exist."""

    action, target, needs_approval, repeatable = "change_own_event", "calendar", False, True

    wish: Wish
    before: str
    after: str
    restore: str | None = None
    """For Undo: the document to put back instead of fulfilling the wish."""


class ChangeSharedEvent(Described):
    action, target, needs_approval, repeatable = "change_shared_event", "calendar", True, True

    wish: Wish
    before: str
    after: str
    guests: tuple[str, ...]
