"""An invitation or a calendar file as a model reads it: each event once, in the owner's zone."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import icalendar

from bot.readers.calendar import ical, text_blocks, vevents
from bot.readers.calendar.events import Event, Span, exact_times, local
from bot.readers.calendar.ical import Entry, Reader, text_of
from bot.readers.calendar.occurrences import occurrences
from bot.readers.calendar.vevents import values

_METHODS = {
    "REQUEST": "Invitation",
    "ADD": "Invitation to a further occurrence",
    "REPLY": "Answer to an invitation",
    "COUNTER": "Proposal to change an event",
    "DECLINECOUNTER": "Refusal of a proposed change",
}
_LINKS = ("URL", "CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "ATTACH")
_REPEATING = ("RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
_LONGEST_LINK = 2000
_LONGEST_RAW = 4000


def paragraphs(zone: ZoneInfo, content: bytes, charset: str | None = None) -> Iterator[str]:
    """Yield a paragraph for each event. What cannot be read as one is given as it is written."""
    reader, calendars = Reader("", zone, (), is_export=True), text_blocks.split(content, charset)
    if not (calendars and calendars[-1].is_complete):
        yield "[The calendar file breaks off before its end, so events may be missing.]"
    for calendar in calendars:
        if name := calendar.value("X-WR-CALNAME"):
            yield f"Calendar: {name}"
        for entry in ical.entries([calendar]):
            try:
                yield _paragraph(reader, entry, calendar.value("METHOD").upper())
            except Exception:  # The libraries raise all sorts; one event must not hide others.
                yield _as_written("A damaged event", entry.lines)
        yield from (_as_written(f"A {kind}", lines) for kind, lines in calendar.others)
        if calendar.lost:
            yield f"[Damaged events left out: {calendar.lost}]"


def _paragraph(reader: Reader, entry: Entry, method: str) -> str:
    part = entry.parsed()
    if "DTSTART" in part and "RRULE" not in ical.faults_of(part):
        vevents.align(part, [])
    # An answer or a cancellation need not repeat the time.
    event = _first(reader, entry, part) if "DTSTART" in part else None
    fields = {
        "When": event and f"{exact_times(event)} ({reader.zone.key})",
        **_series(reader, part),
        "Place": text_of(part, "LOCATION"),
        "Status": "tentative" * (text_of(part, "STATUS").upper() == "TENTATIVE"),
        "Organiser": ", ".join(map(_person, values(part, "ORGANIZER"))),
        "Attendees": _attendees(part),
        "Categories": ", ".join(str(c) for each in values(part, "CATEGORIES") for c in each.cats),
        "Links": " ".join(dict.fromkeys(_links(part))),
        "Comment": text_of(part, "COMMENT"),
        "Damaged lines": "; ".join(_damage(part)),
        "Notes": text_of(part, "DESCRIPTION").strip() or _formatted_notes(part),
    }
    title = text_of(part, "SUMMARY") or "(no title)"
    lines = (f"{name}: {value}" for name, value in fields.items() if value)
    return "\n".join([f"{_kind(part, method)}: {title}", *lines])


def _first(reader: Reader, entry: Entry, part: Any) -> Event:
    """Return the event at its own start, whatever follows it."""
    alone = icalendar.Event({name: part[name] for name in part if name not in _REPEATING})
    start = local(part["DTSTART"].dt, reader.zone)
    [only] = occurrences([alone], Span(start, start), reader.zone, entry.usual_zone)
    return reader.event(only, "", repeats=False)


def _kind(part: Any, method: str) -> str:
    if method == "CANCEL" or (not ical.is_on(part) and method != "REPLY"):
        return "Cancelled event"
    is_update = method == "REQUEST" and text_of(part, "SEQUENCE") not in ("", "0")
    return "Updated invitation" if is_update else _METHODS.get(method, "Event")


def _series(reader: Reader, part: Any) -> dict[str, str]:
    def when(value: date | tuple[datetime, Any]) -> str:
        start = value[0] if isinstance(value, tuple) else value
        clock = " %H:%M" * isinstance(start, datetime)
        return local(start, reader.zone).strftime(f"%a %Y-%m-%d{clock}")

    listed = {"Also on": "RDATE", "Except on": "EXDATE"}
    fields = {key: ", ".join(map(when, vevents.dates(part, name))) for key, name in listed.items()}
    if "DTSTART" in part and "RRULE" not in ical.faults_of(part):
        fields = {"Repeats": ical.repeat_of(part, reader.zone)} | fields
    if original := part.get("RECURRENCE-ID"):
        onward = " and all later ones" * ("RANGE" in original.params)
        fields["Concerns only"] = f"the series' occurrence of {when(original.dt)}{onward}"
    return fields


def _attendees(part: Any) -> str:
    answers = dict(ical.answers_of(part))
    said = ((_person(each), answers.get(ical.mailbox(each))) for each in values(part, "ATTENDEE"))
    return ", ".join(f"{person} ({answer})" if answer else person for person, answer in said)


def _person(person: Any) -> str:
    named, note = ical.label(person), person.params.get("X-RESPONSE-COMMENT", "")
    return f'{named} "{note}"' if note else named


def _links(part: Any) -> Iterator[str]:
    for link in (each for name in _LINKS for each in values(part, name)):
        if re.fullmatch(rf"\w+:\S{{1,{_LONGEST_LINK}}}", str(link)):
            yield str(link)
        elif "ENCODING" in link.params:
            yield "[an embedded file, left out]"


def _damage(part: Any) -> Iterator[str]:
    faults = ical.faults_of(part)
    yield from (why[:300] for name, why in part.errors if name in faults)


def _formatted_notes(part: Any) -> str:
    if "X-ALT-DESC" not in part:
        return ""
    from bot.readers.mail.rendering import render  # Few events have only these.

    notes = render(text_of(part, "X-ALT-DESC"))
    return notes.visible if notes else "[They could not be read.]"


def _as_written(what: str, lines: str) -> str:
    cut = "\n[The rest of it is left out.]" * (len(lines) > _LONGEST_RAW)
    return f"{what}, as it is written:\n{lines[:_LONGEST_RAW].strip()}{cut}"
