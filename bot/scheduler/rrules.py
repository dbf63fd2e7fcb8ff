"""One RRULE on the wall clock: its parts, and the naive times that python-dateutil gives for it.

dateutil always counts from a rule's start, and searches until the year 9999 for a time that never
comes. This module spares it both.
"""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from heapq import merge
from itertools import groupby, islice, takewhile

from dateutil.rrule import rrulestr

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
WORKDAYS = WEEKDAYS[:5]
SHORTEST_MONTH = 28
END_OF_DAY = time(23, 59, 59)
MINUTES_A_DAY = 24 * 60
MOST_TIMES = 10_000
YEARS = range(1901, 2100)
"""Within these the calendar repeats every 28 years."""
HORIZON = datetime(2200, 1, 1)  # noqa: DTZ001

_COMMON_YEAR = 2023
_LAST_CYCLE = range(9944, 9972)
_MINUTES_IN = {"MINUTELY": 1, "HOURLY": 60, "DAILY": 24 * 60, "WEEKLY": 7 * 24 * 60}
_MONTHS_IN = {"MONTHLY": 1, "YEARLY": 12}
_DAY_PARTS = {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO"}
_PICKING = {"BYDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
_UP_TO_53 = r"(?:[1-9]|[1-4]\d|5[0-3])"
_UP_TO_366 = r"(?:[1-9]\d?|[12]\d\d|3[0-5]\d|36[0-6])"
_VALUES = {
    "FREQ": "|".join([*_MINUTES_IN, *_MONTHS_IN]),
    "INTERVAL": r"[1-9]\d{0,4}",
    "WKST": "|".join(WEEKDAYS),
    "BYMONTH": r"[1-9]|1[0-2]",
    "BYWEEKNO": rf"-?{_UP_TO_53}",
    "BYYEARDAY": rf"-?{_UP_TO_366}",
    "BYMONTHDAY": r"-?(?:[1-9]|[12]\d|3[01])",
    "BYDAY": rf"(?:-?{_UP_TO_53})?(?:{'|'.join(WEEKDAYS)})",
    "BYHOUR": r"1?\d|2[0-3]",
    "BYMINUTE": r"[1-5]?\d",
    "BYSECOND": "0",
    "BYSETPOS": rf"-?{_UP_TO_366}",
    "COUNT": r"[1-9]\d{0,8}",
    "UNTIL": r"\d{8}(?:T\d{6}Z?)?",
}
_PADDING = re.compile(r"(?<![^,-])\+?0*(?=\d)")


def split(rule: str) -> dict[str, str]:
    """Return a rule's parts unchecked, as a calendar from elsewhere may hold any."""
    pairs = (part.partition("=") for part in rule.upper().strip().removeprefix("RRULE:").split(";"))
    return {name: value for name, _equals, value in pairs if name}


def joined(parts: Mapping[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def amended(rule: str, **parts: str) -> str:
    """Return the rule with these parts, of which empty ones are taken out."""
    return joined({name: value for name, value in (split(rule) | parts).items() if value})


def parts_of(rrule: str) -> dict[str, str]:
    """Split a rule into its parts. Raises ValueError, with the part that is wrong."""
    parts: dict[str, str] = {}
    for part in filter(None, "".join(rrule.upper().split()).removeprefix("RRULE:").split(";")):
        name, _equals, value = part.partition("=")
        value = re.sub("[-:]", "", value) if name == "UNTIL" else _PADDING.sub("", value)
        values = list(dict.fromkeys(value.split(","))) if name.startswith("BY") else [value]
        if name in parts or not all(re.fullmatch(_VALUES.get(name, "(?!)"), v) for v in values):
            raise ValueError(part)
        parts[name] = ",".join(values)
    if "FREQ" not in parts:
        raise ValueError(rrule)
    return parts


def until_of(value: str, zone: tzinfo | None) -> datetime:
    """Return an UNTIL as wall time in `zone`. A date includes its day."""
    until = datetime.fromisoformat(value)
    if "T" not in value or until.time() == END_OF_DAY:
        return datetime.combine(until, END_OF_DAY)
    return (until.astimezone(zone) if zone and until.tzinfo else until).replace(tzinfo=None)


def keeps_to_the_clock(step: int) -> bool:
    """True for minutes that divide an hour, and for whole hours that divide a day."""
    return not 60 % step or not (step % 60 or MINUTES_A_DAY % step)


def merged(streams: Iterable[Iterator[datetime]]) -> Iterator[datetime]:
    """Yield the times of several rules in order, each once."""
    return (each for each, _same in groupby(merge(*streams)))


@dataclass(frozen=True)
class Rule:
    start: datetime
    parts: Mapping[str, str]

    @classmethod
    def of(cls, start: datetime, parts: Mapping[str, str]) -> "Rule":
        """Spell out what the rule leaves to its start, so that the start can move."""
        frequency, implied = parts["FREQ"], {}
        if frequency != "MINUTELY":
            implied["BYMINUTE"] = str(start.minute)
        if frequency not in ("MINUTELY", "HOURLY"):
            implied["BYHOUR"] = str(start.hour)
        if not parts.keys() & _DAY_PARTS:
            if frequency == "WEEKLY":
                implied["BYDAY"] = WEEKDAYS[start.weekday()]
            if frequency in _MONTHS_IN:
                implied["BYMONTHDAY"] = str(start.day)
            if frequency == "YEARLY":
                implied["BYMONTH"] = str(start.month)
        return cls(start, implied | dict(parts))

    def __str__(self) -> str:
        return _joined(self.parts)

    @property
    def interval(self) -> int:
        return int(self.parts.get("INTERVAL", 1))

    @property
    def step(self) -> int | None:
        """The minutes between the times of a minutely or hourly rule."""
        if self.parts["FREQ"] in ("MINUTELY", "HOURLY"):
            return self.interval * _MINUTES_IN[self.parts["FREQ"]]
        return None

    @property
    def late_day(self) -> int:
        """The day of the month for which a shorter month's last day stands in, or 0."""
        if self.parts["FREQ"] not in _MONTHS_IN or self.parts.keys() & _PICKING:
            return 0
        latest = max(self.numbers("BYMONTHDAY"), default=0)
        return latest if latest > SHORTEST_MONTH else 0

    @property
    def has_short_month(self) -> bool:
        """True if one of its months can lack its `late_day`."""
        months = self.numbers("BYMONTH") or range(1, 13)
        return any(monthrange(_COMMON_YEAR, month)[1] < self.late_day for month in months)

    @property
    def is_supported(self) -> bool:
        """False for combinations that mean nothing, or that take dateutil seconds to search."""
        names, frequency = self.parts.keys(), self.parts["FREQ"]
        nth = max((abs(int(each[:-2] or 0)) for each in self.listed("BYDAY")), default=0)
        in_a_year = frequency == "YEARLY" and "BYMONTH" not in names
        if nth > (52 if in_a_year else 5 if frequency in _MONTHS_IN else 0):
            return False
        if len(self.halves()) > 1 and names & {"COUNT", "BYSETPOS"}:
            return False
        if frequency != "YEARLY" and names & {"BYWEEKNO", "BYYEARDAY"}:
            return False
        return not (self.step and ("BYSETPOS" in names or names >= {"BYMONTH", "BYMONTHDAY"}))

    def listed(self, name: str) -> list[str]:
        return self.parts[name].split(",") if name in self.parts else []

    def numbers(self, name: str) -> list[int]:
        return sorted(map(int, self.listed(name)))

    def occurs(self) -> bool:
        """True if it gives a time within 28 years, short months and its end aside."""
        # The same calendar just before the year 9999, where dateutil gives up.
        twin = next(year for year in _LAST_CYCLE if _kind(year) == _kind(self.start.year))
        try:
            return any(_expanded(self.parts, self.start.replace(year=twin)))
        except ValueError:  # Its steps never meet its hours.
            return False

    def last(self) -> datetime | None:
        """Return the time after which it gives no more, or None if it has no end."""
        ends = [until_of(self.parts["UNTIL"], None)] if "UNTIL" in self.parts else []
        if count := self.parts.get("COUNT"):
            ends.append(max(islice(self.times(self.start), int(count)), default=self.start))
        return min(ends, default=None)

    def times(self, since: datetime) -> Iterator[datetime]:
        """Yield its times from `since` on, as if it had no end."""
        since = max(since, self.start)
        begin = self.period_at(since)
        streams = [_expanded(self.parts, begin)]
        if late_day := self.late_day:
            month_ends = _expanded({**self.parts, "BYMONTHDAY": "-1"}, begin)
            # In a month that is long enough this gives the day itself, which `merged` drops.
            streams.append(each.replace(day=min(each.day, late_day)) for each in month_ends)
        return (each for each in takewhile(HORIZON.__gt__, merged(streams)) if each >= since)

    def period_at(self, moment: datetime) -> datetime:
        """Return the start of the last period up to `moment` that the interval does not skip."""
        frequency = self.parts["FREQ"]
        first = self.start if self.step else datetime.combine(self.start, time())
        if frequency in _MONTHS_IN:
            first = first.replace(month=1 if frequency == "YEARLY" else first.month, day=1)
            months = 12 * (moment.year - first.year) + moment.month - first.month
            months -= months % (self.interval * _MONTHS_IN[frequency])
            years, month = divmod(first.month - 1 + months, 12)
            return first.replace(year=first.year + years, month=month + 1)
        if frequency == "HOURLY":
            first = first.replace(minute=0)
        if frequency == "WEEKLY":
            week_start = WEEKDAYS.index(self.parts.get("WKST", "MO"))
            first -= timedelta(days=(first.weekday() - week_start) % 7)
        period = timedelta(minutes=self.interval * _MINUTES_IN[frequency])
        return moment - (moment - first) % period

    def halves(self) -> list["Rule"]:
        """Split `BYDAY=MO,1FR` in two, since dateutil would look for days that are both."""
        days = self.listed("BYDAY")
        kinds = [day for day in days if day in WEEKDAYS], [day for day in days if day[:-2]]
        if not all(kinds):
            return [self]
        return [Rule(self.start, {**self.parts, "BYDAY": ",".join(kind)}) for kind in kinds]


def _joined(parts: Mapping[str, str]) -> str:
    return ";".join(f"{name}={parts[name]}" for name in _VALUES if name in parts)


def _expanded(parts: Mapping[str, str], begin: datetime) -> Iterator[datetime]:
    endless = {name: value for name, value in parts.items() if name not in ("COUNT", "UNTIL")}
    yield from rrulestr(_joined({"WKST": "MO"} | endless), dtstart=begin)


def _kind(year: int) -> tuple[int, int]:
    return year % 4, date(year, 1, 1).weekday()
