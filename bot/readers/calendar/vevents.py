"""Parsing events' lines into VEVENTs whose times fit together, in the zones of their file."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import icalendar
from icalendar.parser import Contentline

from bot.readers.calendar.events import DAY, local
from bot.readers.calendar.expansion import day_of
from bot.readers.calendar.timezones import Zones

TIMES = ("DTSTART", "DTEND", "RECURRENCE-ID", "EXDATE", "RDATE")
_SHORTEST_DAY = timedelta(hours=23)
_NAME = re.compile(r"[A-Za-z][\w-]*(?=[:;])")
# Programs leave zone names unquoted, even those with colons and semicolons in them.
_TIME_LINE = re.compile(r"[\w-]+(.*?):\s?(\d{4}.*|)")
_QUOTES = re.compile(r'(="[^"]*"(?=[;:]))|"')
_WITHIN_A_DAY = re.compile("HOURLY|MINUTELY|SECONDLY|BYHOUR|BYMINUTE|BYSECOND")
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
            plain.append(_without_stray_quotes(line) if '"' in line else line)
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
    elif "DTSTART" in part and "DTEND" in part and not isinstance(part["DTEND"].dt, datetime):
        start = part["DTSTART"].dt
        day = max(part["DTEND"].dt, start.date() + DAY)
        part["DTEND"] = icalendar.vDDDTypes(datetime.combine(day, time(), start.tzinfo))
    return part


def align(series: Any, exceptions: list[Any]) -> None:
    """Make a series' listed dates and its exceptions name their occurrences as its start does."""
    start = series["DTSTART"].dt
    rules = "".join(rule.to_ical().decode() for rule in values(series, "RRULE"))
    is_once_a_day = bool(rules) and not _WITHIN_A_DAY.search(rules)
    by_rule_alone = is_once_a_day and not dates(series, "RDATE")
    for name in ("RDATE", "EXDATE"):
        listed = dates(series, name)
        series.pop(name, None)
        for when in listed:
            is_whole_day = name == "EXDATE" and type(when) is date and not is_once_a_day
            series.add(name, [when if is_whole_day else _like(start, when, by_rule_alone)])
    for part in exceptions:
        original = part.pop("RECURRENCE-ID")
        onward = {"RANGE": original.params["RANGE"]} if "RANGE" in original.params else {}
        part.add("RECURRENCE-ID", _like(start, original.dt, by_rule_alone), parameters=onward)


def values(part: Any, name: str) -> list[Any]:
    found = part.get(name, [])
    return found if isinstance(found, list) else [found]


def dates(part: Any, name: str) -> list[Any]:
    """Return the dates, times and periods in all RDATE or EXDATE lines."""
    return [each.dt for line in values(part, name) for each in line.dts]


def _like(start: date, when: Any, at_one_time: bool) -> Any:
    """Return `when` in the form of `start`. `at_one_time`: all occurrences have its time of day."""
    if not isinstance(start, datetime):
        return day_of(when[0] if isinstance(when, tuple) else when)
    if isinstance(when, tuple):
        return when
    if not isinstance(when, datetime):
        return datetime.combine(when, start.timetz())
    if not start.tzinfo and when.tzinfo:  # The library would put the whole series in that zone.
        when = when.replace(tzinfo=None)
        nearest = datetime.combine(when.date(), start.time())
        return nearest + DAY * round((when - nearest) / DAY) if at_one_time else when
    there = local(when, start.tzinfo or UTC)
    # Exchange names an occurrence by the midnight before it.
    if at_one_time and start.tzinfo is not UTC and there.time() == time():
        return datetime.combine(there.date(), start.timetz())
    return when


def _without_stray_quotes(line: str) -> str:
    """Return a line without the unescaped quotes that programs leave in names."""
    try:
        Contentline(line).parts()  # type: ignore[no-untyped-call]
    except ValueError:
        return _QUOTES.sub(r"\1", line)
    return line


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
    read = [period if period[1:] else period[0] for period in periods]
    if name in ("EXDATE", "RDATE"):
        for value in read:
            part.add(name, [value])
    elif read and name not in part:
        if not isinstance(read[0], date):
            raise ValueError
        onward = {"RANGE": "THISANDFUTURE"} if "THISANDFUTURE" in parameters.upper() else {}
        part.add(name, read[0], parameters=onward)


def _is_all_day(part: Any) -> bool:
    """True for a date, or for times with Outlook's all-day mark unless they are real times."""
    if "DTSTART" not in part:
        return False
    start, end = (part.get(name, part["DTSTART"]).dt for name in ("DTSTART", "DTEND"))
    if not isinstance(start, datetime):
        return True
    if not any("ALLDAY" in name and str(part[name]).upper() in ("TRUE", "1") for name in part):
        return False
    lasts = local(end, UTC) - local(start, UTC)
    may_be_midnight = start.tzinfo is UTC or start.time() == time()
    return may_be_midnight and not timedelta() < lasts < _SHORTEST_DAY


def _keep_only_days(part: Any) -> None:
    for name in filter(part.__contains__, ("DTSTART", "DTEND")):
        if isinstance(when := part[name].dt, datetime):
            is_within_day = name == "DTEND" and when.tzinfo is not UTC and when.time() > time()
            part[name] = icalendar.vDDDTypes(day_of(when) + DAY * is_within_day)
    if isinstance(lasts := getattr(part.get("DURATION"), "dt", None), timedelta):
        part["DURATION"] = icalendar.vDDDTypes(lasts + -lasts % DAY)
