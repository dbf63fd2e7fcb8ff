"""Parsing one event's lines into a VEVENT whose times are in the zones of its own file."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import icalendar

from bot.calendar.events import DAY, local
from bot.calendar.expansion import day_of
from bot.calendar.ical_zones import Zones

TIMES = ("DTSTART", "DTEND", "RECURRENCE-ID", "EXDATE", "RDATE")
_SHORTEST_DAY = timedelta(hours=23)
_NAME = re.compile(r"[A-Za-z][\w-]*(?=[:;])")
# Programs leave zone names unquoted, even those with colons and semicolons in them.
_TIME_LINE = re.compile(r"[\w-]+(.*?):\s?(\d{4}.*|)")
_TZID = re.compile(r";TZID=(.*?)(?=;[\w-]+=|$)", re.IGNORECASE)


def parse(lines: str, zones: Zones) -> Any:
    """Return the VEVENT. What cannot be read is listed in its `errors`, and left out if a time."""
    plain: list[str] = []
    timed: list[tuple[str, str]] = []
    in_notes = False
    for line in lines.strip("\n").split("\n"):
        name = found[0].upper() if (found := _NAME.match(line)) else ""
        if in_notes and not name:  # Hand-made feeds do not escape their line breaks.
            plain.append(f" \\n{line}")
            continue
        in_notes = name == "DESCRIPTION"
        if name in TIMES:
            timed.append((name, line))
        elif name != "RRULE":
            plain.append(line)
        elif not line.endswith(":"):
            plain.append(line.replace(" ", "").rstrip(";"))
    part: Any = icalendar.Event.from_ical("\n".join(["BEGIN:VEVENT", *plain, "END:VEVENT"]))
    for name, line in timed:
        try:
            _add_times(part, name, line, zones)
        except (ValueError, OverflowError):
            part.errors.append((name, line))
    if "DTEND" in part or "DURATION" in dict(part.errors):  # Thunderbird writes both.
        part.pop("DURATION", None)
    if _is_all_day(part):
        _keep_only_days(part)
    return part


def _add_times(part: Any, name: str, line: str, zones: Zones) -> None:
    if not (found := _TIME_LINE.fullmatch(line)):
        raise ValueError
    parameters, listed = found[1], found[2].upper()
    label = named[1].strip('" ') if (named := _TZID.search(parameters)) else ""
    only_days = re.search(r";VALUE=DATE(?!-)", parameters, re.IGNORECASE)

    def moment(text: str) -> Any:
        if text.startswith("P"):
            return icalendar.vDuration.from_ical(text)  # type: ignore[no-untyped-call]
        if "T" not in text:
            return date.fromisoformat(text.removesuffix("Z"))
        when = datetime.fromisoformat(text)
        if only_days and when.time() == time():
            return when.date()
        if when.tzinfo or not label:
            return when.astimezone(UTC) if when.tzinfo else when
        if not (zone := zones.get(label)):
            raise ValueError
        return when.replace(tzinfo=zone)

    periods = [tuple(map(moment, each.split("/"))) for each in re.findall(r"[^,\s]+", listed)]
    values = [period if period[1:] else period[0] for period in periods]
    if name in ("EXDATE", "RDATE"):
        for value in values:
            part.add(name, [value])
    elif values and name not in part:
        if not isinstance(values[0], date):
            raise ValueError
        onward = {"RANGE": "THISANDFUTURE"} if "THISANDFUTURE" in parameters.upper() else {}
        part.add(name, values[0], parameters=onward)


def _is_all_day(part: Any) -> bool:
    """Outlook gives an all-day event times and a mark, which stays if others set a real time."""
    if "DTSTART" not in part:
        return False
    start, end = (part.get(name, part["DTSTART"]).dt for name in ("DTSTART", "DTEND"))
    if not isinstance(start, datetime):
        return True
    if str(part.get("X-MICROSOFT-CDO-ALLDAYEVENT")).upper() != "TRUE":
        return False
    lasts = local(end, UTC) - local(start, UTC)
    may_be_midnight = start.tzinfo is UTC or start.time() == time()
    return may_be_midnight and not timedelta() < lasts < _SHORTEST_DAY


def _keep_only_days(part: Any) -> None:
    for name in filter(part.__contains__, ("DTSTART", "DTEND")):
        if isinstance(when := part[name].dt, datetime):
            is_within_day = name == "DTEND" and when.tzinfo is not UTC and when.time() > time()
            part[name] = icalendar.vDDDTypes(day_of(when) + DAY * is_within_day)
    for name in filter(part.__contains__, ("EXDATE", "RDATE")):
        lists = part.pop(name)
        for listed in lists if isinstance(lists, list) else [lists]:
            when = listed.dts[0].dt
            part.add(name, [day_of(when[0] if isinstance(when, tuple) else when)])
