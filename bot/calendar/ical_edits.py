"""Changing one event's iCalendar document, keeping all that Ivy does not understand."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from bot.calendar import repeats
from bot.calendar.events import DAY, Event, local
from bot.calendar.ical import (
    Reader,
    address,
    is_of_series,
    is_on,
    original_start,
    text_of,
    tidy,
    values,
)
from config.errors import Problem
from guard.payloads import fingerprint
from guard.writes.calendar import Wish

_TEXTS = ("SUMMARY", "LOCATION", "DESCRIPTION", "COMMENT", "URL", "ATTACH", "X-ALT-DESC")


def guests(document: str) -> list[str]:
    """Those of alarms too, since a server may mail the event to them."""
    found = (each for part in _parse(document).walk() for each in values(part, "ATTENDEE"))
    return sorted(set(map(address, found)))


def state(document: str) -> str:
    if not document:
        return ""
    parts = [
        [
            *(text_of(part, name).strip() for name in _TEXTS),
            *(str(local(each, UTC)) for each in (part.start, part.end, original_start(part))),
            *(rule.to_ical().decode() for rule in values(part, "RRULE")),
            *sorted(str(local(each, UTC)) for each in _dates(part, "EXDATE")),
            address(part.get("ORGANIZER", "")),
            str(is_on(part)),
        ]
        for part in _parse(document).walk("VEVENT")
    ]
    return fingerprint([sorted(parts), guests(document)])


def picked(reader: Reader, document: str, wish: Wish) -> Event | None:
    calendar = _parse(document)
    if not (part := _target(calendar, wish, reader.zone)):
        return None
    event = reader.event(part, wish.ref, repeats=is_of_series(part))
    if wish.series and wish.occurrence:
        start = local(wish.occurrence, reader.zone)
        event = replace(event, start=start, end=start + (event.end - event.start))
    texts = [text_of(each, name) for each in calendar.walk("VEVENT") for name in _TEXTS]
    shown = ("", event.title, event.place, event.notes)
    return replace(event, other_text=tuple(dict.fromkeys(t for t in texts if t not in shown)))


def edited(document: str, wish: Wish, zone: ZoneInfo, now: datetime) -> str:
    calendar = _new(wish) if wish.new_uid else _parse(document)
    parts, master = calendar.walk("VEVENT"), _master(calendar)
    part = master if wish.new_uid else _target(calendar, wish, zone)
    if any("RANGE" in each.params for p in parts for each in values(p, "RECURRENCE-ID")):
        raise Problem("This series was split in a way that only its own program can change.")
    if part is not master:
        calendar.subcomponents = [each for each in calendar.subcomponents if each is not part]
    if wish.cancel:
        if part is master or not calendar.walk("VEVENT"):
            return ""
        if master:
            master.add("EXDATE", _like(master.start, original_start(part), zone))
        changed = [master] if master else []
    else:
        if part is not master:
            calendar.add_component(part)
        changed = parts if wish.series else [part]
        _reword(changed, part, wish)
        if wish.start and wish.series and is_of_series(part) and part is master:
            _move_series(parts, master, wish, zone)
        elif wish.start and wish.end:
            own_zone = ZoneInfo(wish.zone)
            times = [
                t.date() if wish.all_day else local(t, own_zone) for t in (wish.start, wish.end)
            ]
            _place(part, *times)
    for each in changed:
        _put(each, "DTSTAMP", now.astimezone(UTC))
        if "ATTENDEE" in each and not wish.new_uid:
            _put(each, "SEQUENCE", int(each.get("SEQUENCE", 0)) + 1)
    with suppress(KeyError):  # The document defines a zone that it does not use.
        calendar.add_missing_timezones()
    return str(calendar.to_ical().decode())


def _parse(document: str) -> Any:
    return icalendar.Calendar.from_ical(tidy(document.encode()).encode())


def _new(wish: Wish) -> Any:
    calendar: Any = icalendar.Calendar({"VERSION": "2.0", "PRODID": "-//Ivy//EN"})
    part = icalendar.Event({"UID": wish.new_uid})
    if wish.repeat:
        part.add("RRULE", icalendar.vRecur.from_ical(wish.repeat))
    calendar.add_component(part)
    return calendar


def _master(calendar: Any) -> Any:
    return next((part for part in calendar.walk("VEVENT") if "RECURRENCE-ID" not in part), None)


def _target(calendar: Any, wish: Wish, zone: ZoneInfo) -> Any:
    """The series or single event, a stored exception, or a new one for the occurrence."""
    master, when = _master(calendar), wish.occurrence
    if not when:
        return master if master and not is_of_series(master) else None
    if wish.series and master:
        return master

    def is_it(part: Any) -> bool:
        return "RECURRENCE-ID" in part and local(original_start(part), zone) == local(when, zone)

    if stored := next(filter(is_it, calendar.walk("VEVENT")), None):
        return stored if is_on(stored) else None
    nearby = recurring_ical_events.of(calendar).between(when - DAY, when + DAY)
    return next(filter(is_it, nearby), None)


def _reword(parts: list[Any], model: Any, wish: Wish) -> None:
    """An occurrence that has a text of its own keeps it."""
    wished = {"SUMMARY": wish.title, "LOCATION": wish.place, "DESCRIPTION": wish.notes}
    usual = {name: text_of(model, name) for name in wished}
    for part in parts:
        for name, text in wished.items():
            if text and text_of(part, name) == usual[name]:
                _put(part, name, text)
        if wish.notes:
            part.pop("X-ALT-DESC", None)
        present = values(part, "ATTENDEE")
        for guest in wish.invite:
            if guest not in map(address, present):
                reply = {"PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
                # A new list, because an occurrence shares its values with the series.
                new = icalendar.vCalAddress(f"mailto:{guest}", params=reply)
                part["ATTENDEE"] = present = [*present, new]
        if wish.invite and wish.organizer and "ORGANIZER" not in part:
            part.add("ORGANIZER", f"mailto:{wish.organizer}")


def _move_series(parts: list[Any], master: Any, wish: Wish, zone: ZoneInfo) -> None:
    """Exceptions are tied to the times that the rule gives, so they move along."""
    assert wish.start
    assert wish.end
    first = master.start
    by, length = repeats.shift(wish, first, zone), wish.end - wish.start
    if wish.all_day:
        length = wish.end.date() - wish.start.date()

    def later(when: date) -> date:
        return _like(first, when, zone) + by

    for name in ("EXDATE", "RDATE"):
        dates = _dates(master, name)
        master.pop(name, None)
        for each in dates:
            master.add(name, later(each))
    if "RRULE" in master:
        rule = repeats.moved(master["RRULE"].to_ical().decode(), first, by)
        _put(master, "RRULE", icalendar.vRecur.from_ical(rule))
    for part in parts:
        original = original_start(part)
        if part is not master:
            _put(part, "RECURRENCE-ID", later(original))
        if part.start == original or local(original, zone) == wish.occurrence:
            start = later(original)
            if (first + by).toordinal() == first.toordinal():
                # Only the time changes, so an occurrence that was moved keeps its day.
                start += (_like(first, part.start, zone).toordinal() - start.toordinal()) * DAY
            _place(part, start, start + length)


def _like(model: date, when: date, zone: ZoneInfo) -> date:
    """`when` as a date, a floating time or a time in a zone: whichever `model` is."""
    if not isinstance(model, datetime):
        return when.date() if isinstance(when, datetime) else when
    if not isinstance(when, datetime):
        return datetime.combine(when, model.timetz())
    return local(when, model.tzinfo) if model.tzinfo else local(when, zone).replace(tzinfo=None)


def _dates(part: Any, name: str) -> list[date]:
    found = [each.dt for listed in values(part, name) for each in listed.dts]
    if not all(isinstance(each, date) for each in found):
        raise Problem("This series lists periods, which only its own program can change.")
    return found


def _place(part: Any, start: date, end: date) -> None:
    part.pop("DURATION", None)
    _put(part, "DTSTART", start)
    _put(part, "DTEND", end)


def _put(part: Any, name: str, value: str | int | date | timedelta | dict[str, Any]) -> None:
    part.pop(name, None)
    part.add(name, value)
