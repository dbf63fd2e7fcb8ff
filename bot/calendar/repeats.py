"""Recurrence rules: checking a new one, and keeping one true when its series moves."""

import re
from calendar import isleap, monthrange
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from bot.calendar.events import local
from config.errors import Problem
from guard.writes.calendar import Wish

_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_WEEKDAY = rf"(-?[1-5])?({'|'.join(_WEEKDAYS)})"
_ALLOWED = {
    "FREQ": "DAILY|WEEKLY|MONTHLY|YEARLY",
    "INTERVAL": r"[1-9]\d?",
    "COUNT": r"[1-9]\d{0,2}",
    "UNTIL": r"\d{4}-?\d\d-?\d\d(T[\d:]+Z?)?",
    "BYDAY": rf"{_WEEKDAY}(,{_WEEKDAY})*",
    "BYMONTHDAY": r"-1|[1-9]|[12]\d|3[01]",
    "BYMONTH": r"[1-9]|1[0-2]",
}


def checked(rule: str, start: datetime, *, all_day: bool) -> str:
    parts = _parts(rule if "=" in rule else f"FREQ={rule}")
    known = all(re.fullmatch(_ALLOWED.get(name, "(?!)"), value) for name, value in parts.items())
    if not known or "FREQ" not in parts or {"COUNT", "UNTIL"} <= parts.keys():
        raise Problem("repeat must be a rule like FREQ=WEEKLY;BYDAY=MO,TH;UNTIL=20270131.")
    if not _falls_on(parts, start):
        raise Problem("start does not fit repeat. Give the date of its first occurrence.")
    if until := parts.get("UNTIL"):
        try:
            last = date.fromisoformat(until.partition("T")[0])
        except ValueError:
            raise Problem("UNTIL names a date that does not exist.") from None
        if last < start.date():
            raise Problem("UNTIL lies before start.")
        closing = datetime.combine(last, time(23, 59, 59), start.tzinfo).astimezone(UTC)
        parts["UNTIL"] = f"{last:%Y%m%d}" if all_day else f"{closing:%Y%m%dT%H%M%SZ}"
    return _joined({"FREQ": parts["FREQ"]} | parts)


def shift(wish: Wish, first: date, zone: tzinfo) -> timedelta:
    """How far each occurrence moves, on the clock of the series that begins at `first`."""
    assert wish.start
    assert wish.occurrence
    if isinstance(first, datetime) == wish.all_day:
        raise Problem("A series cannot switch between all-day and timed. Create a new one.")
    if not isinstance(first, datetime):
        return wish.start.date() - wish.occurrence.date()
    zone = first.tzinfo or zone
    return local(wish.start, zone) - local(wish.occurrence, zone)


def moved(rule: str, first: date, by: timedelta) -> str:
    parts, new = _parts(rule), first + by
    pinned = {name: value for name, value in parts.items() if name.startswith("BY")}
    if pinned and (new.toordinal() != first.toordinal() or "BYHOUR" in pinned):
        if pinned != {"BYDAY": _WEEKDAYS[first.weekday()]} or parts["FREQ"] != "WEEKLY":
            raise Problem("This series' rule fixes its days. Cancel it and create a new one.")
        parts["BYDAY"] = _WEEKDAYS[new.weekday()]
    if until := parts.get("UNTIL"):
        if "T" in until:
            last = datetime.fromisoformat(until) + by
            parts["UNTIL"] = f"{last:%Y%m%dT%H%M%S}{'Z' if last.tzinfo else ''}"
        else:
            days = timedelta(days=new.toordinal() - first.toordinal())
            parts["UNTIL"] = f"{date.fromisoformat(until) + days:%Y%m%d}"
    return _joined(parts)


def _falls_on(parts: dict[str, str], day: date) -> bool:
    """Expanding the rule would tell too, but searches for ages if it never gives a date."""
    weekday = _WEEKDAYS[day.weekday()]
    number, length = day.day, monthrange(day.year, day.month)[1]
    fitting = {
        "BYMONTH": {str(day.month)},
        "BYMONTHDAY": {str(number), str(number - length - 1)},
        "BYDAY": {weekday},
    }
    if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts:
        number, length = day.timetuple().tm_yday, 365 + isleap(day.year)
    if parts["FREQ"] in ("MONTHLY", "YEARLY"):
        from_start, from_end = (number - 1) // 7 + 1, (length - number) // 7 + 1
        fitting["BYDAY"] |= {f"{from_start}{weekday}", f"-{from_end}{weekday}"}
    return all(fitting[name] & set(parts[name].split(",")) for name in fitting.keys() & parts)


def _parts(rule: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in rule.upper().strip().removeprefix("RRULE:").split(";"))
    return {name: value for name, _equals, value in pairs if name}


def _joined(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())
