"""The days that a question is about. It looks back: "in May" is the latest May."""

import re
from contextlib import suppress
from datetime import date, timedelta

from bot.readers.words import split

Days = tuple[date, date]
"""The first day, and the day after the last."""


def _numbered(names: str, start: int) -> dict[str, int]:
    groups = enumerate(names.split(","), start)
    return {name: number for number, group in groups for name in split(group)}


_MONTHS = _numbered(
    "january januar jan, february februar feb, march märz maerz, april apr, may mai, june juni, "
    "july juli, august aug, september sept sep, october oktober oct okt, november nov, "
    "december dezember dec dez",
    1,
)
_WEEKDAYS = _numbered(
    "monday montag, tuesday dienstag, wednesday mittwoch, thursday donnerstag, friday freitag, "
    "saturday samstag, sunday sonntag",
    0,
)
_COUNTS = _numbered(
    "a one einem einer, two zwei, three drei, four vier, five fünf, six sechs, seven sieben", 1
)
_DAYS_BACK = _numbered("today heute, yesterday gestern, vorgestern", 0)
_UNITS = _numbered(
    "day days tag tagen, week weeks woche wochen, month months monat monaten, "
    "year years jahr jahren, weekend wochenende",
    0,
)
_DAY, _WEEK, _MONTH, _YEAR, _WEEKEND = range(5)

_A_YEAR = r"(?P<year>(?:19|20)\d\d)"
_A_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_A_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_A_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_A_COUNT = rf"(?P<count>\d\d?|{'|'.join(_COUNTS)})"
_LAST = "(?:last|past|letzte[mnrs]?|vorige[mnrs]?|vergangene[mnrs]?)"
_PATTERNS = (
    rf"{_A_YEAR} (?P<month>\d\d) (?P<day>\d\d)",
    rf"(?P<day>\d\d?) (?P<month>\d\d?) {_A_YEAR}",
    f"{_A_DAY} (?:of )?{_A_MONTH}(?: {_A_YEAR})?",
    f"{_A_MONTH} {_A_DAY}(?: {_A_YEAR})?",
    f"{_A_MONTH} (?:of )?{_A_YEAR}",
    f"(?:in|im|of|during|early|late|mid|anfang|mitte|ende|{_LAST}) {_A_MONTH}",
    f"{_A_COUNT} {_A_UNIT} ago",
    f"vor {_A_COUNT} {_A_UNIT}",
    f"(?P<last>{_LAST}) {_A_UNIT}",
    f"(?:this|diese[mnrs]?) {_A_UNIT}",
    f"(?P<named>day before yesterday|{'|'.join(_DAYS_BACK)})",
    f"(?:on|am|{_LAST}) (?P<weekday>{'|'.join(_WEEKDAYS)})",
    _A_YEAR,
)


def is_time_word(word: str) -> bool:
    """True for a month, weekday or unit of time, as `split` gives it."""
    return any(word in it or word.removesuffix("s") in it for it in (_MONTHS, _WEEKDAYS, _UNITS))


def named_in(text: str, today: date) -> Days | None:
    plain = " ".join(split(text))
    for pattern in _PATTERNS:
        if match := re.search(rf"\b{pattern}\b", plain):
            with suppress(ValueError):  # 31 February.
                return _days({k: v for k, v in match.groupdict().items() if v}, today)
    return None


def _days(said: dict[str, str], today: date) -> Days:
    if "unit" in said:
        count = said.get("count", "1" if "last" in said else "0")
        return _back(today, _UNITS[said["unit"]], _COUNTS.get(count) or int(count))
    if "named" in said:
        return _back(today, _DAY, _DAYS_BACK.get(said["named"], 2))
    if "weekday" in said:
        return _back(today, _DAY, (today.weekday() - _WEEKDAYS[said["weekday"]]) % 7 or 7)
    month = said.get("month", "1")
    day = date(
        int(said.get("year", today.year)), _MONTHS.get(month) or int(month), int(said.get("day", 1))
    )
    if day > today and "year" not in said:
        day = day.replace(year=day.year - 1)
    return _back(day, _DAY if "day" in said else _MONTH if "month" in said else _YEAR, 0)


def _back(day: date, unit: int, count: int) -> Days:
    if unit == _DAY:
        return day - timedelta(count), day - timedelta(count - 1)
    if unit in (_WEEK, _WEEKEND):
        monday = day - timedelta(day.weekday(), weeks=count)
        return monday + timedelta(5 if unit == _WEEKEND else 0), monday + timedelta(7)
    if unit == _YEAR:
        return date(day.year - count, 1, 1), date(day.year - count + 1, 1, 1)
    month = day.year * 12 + day.month - 1 - count
    return date(month // 12, month % 12 + 1, 1), date((month + 1) // 12, (month + 1) % 12 + 1, 1)
