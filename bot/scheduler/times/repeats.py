"""The recurrence rules that the fields of a phrase name. It consumes them, as in `days`."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import product
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.scheduler import rrules, schedule
from bot.scheduler.schedule import Recurring, ScheduleError
from bot.scheduler.times import grammar, words
from bot.scheduler.times.clocks import HALF_A_DAY, NAMES_A_CLOCK, clocks
from bot.scheduler.times.days import (
    DAY,
    CannotTell,
    Fields,
    amount,
    days,
    length_of,
    month_of,
    periods,
    weekdays_in,
)
from config.i18n import _

_MINUTE = timedelta(minutes=1)
_NAMES_A_PERIOD = {"month", "year", "period", "which_period", "which_year"}
_A_FIRST_MONDAY = date(2024, 1, 1)


class _Rhythm(NamedTuple):
    frequency: str
    interval: int
    days: str = ""
    """The BY parts that choose days."""
    is_anchored: bool = False
    """It counts from its start. Otherwise it begins with the first day that fits."""

    def written(self, interval: int | None = None) -> str:
        return f"FREQ={self.frequency};INTERVAL={interval or self.interval};{self.days}".strip(";")


def meanings(
    fields: Fields, now: datetime, zone: ZoneInfo | None, *, timetable: bool = False
) -> list[Recurring]:
    """Return the schedules that are meant. `zone` is one that the phrase names."""
    wall = now.astimezone(zone or now.tzinfo).replace(tzinfo=None)
    start, end = _take(fields, "start_"), _take(fields, "until_")
    count, unit = _step(fields)
    is_within = unit in words.DAYS_IN and bool(fields.keys() & {"month", "which_period"})
    if is_within and not (start or end):  # "Every day next week".
        end = {name: fields.pop(name) for name in fields.keys() & _NAMES_A_PERIOD}
        start, fields["through"] = dict(end), "through"
    if start and start.keys() <= _NAMES_A_PERIOD and start.get("period") != "weekend":
        start["edge"] = "start"
    if unit in words.SECONDS_IN:
        minutes = count * words.SECONDS_IN[unit] / 60
        plans = _within_a_day(minutes, fields, start, wall)
    else:
        plans = _by_days(count, unit, fields, start, wall.date(), timetable)
    times, lasting = fields.pop("times", None), fields.pop("lasting", None)
    is_through = bool(fields.pop("through", None))
    found: list[Recurring] = []
    for rhythm, begin, times_of_day in plans:
        lines = _lines(rhythm.written(None if rhythm.is_anchored else 1), times_of_day)
        endless = schedule.repeating(begin, "\n".join(lines), zone)
        if not (firing := schedule.next_after(endless, now, now.tzinfo or ZoneInfo("UTC"))):
            raise CannotTell
        first = _first_wall_time(firing, zone or now.tzinfo, times_of_day)
        ends = [f";COUNT={times}" if times else ""]
        if times and len(lines) > 1:
            raise ScheduleError(_("Give a last day instead of a number of times."))
        if end or lasting:
            since = _at(first.date(), timedelta()) if len(times_of_day) == 1 else first
            said = wall if is_within else first
            lasts = _lasts(dict(end), said, is_through) if end else _after(since, lasting or "")
            ends = [f";UNTIL={last:%Y%m%dT%H%M%S}" for last in lasts]
        lines = _lines(rhythm.written(), times_of_day)
        found += (
            schedule.repeating(first, "\n".join(line + each for line in lines), zone)
            for each in ends
        )
    if start:
        raise CannotTell
    return found


_Plan = tuple[_Rhythm, datetime, list[timedelta]]


def _take(fields: Fields, prefix: str) -> Fields:
    names = [name for name in fields if name.startswith(prefix)]
    return {name.removeprefix(prefix): fields.pop(name) for name in names}


def _step(fields: Fields) -> tuple[float, str]:
    """Return how many of which unit lie between two firings."""
    if "rhythm" in fields:
        return words.RHYTHMS[fields.pop("rhythm")]
    if fields.pop("always", None):
        return 1, _implied_unit(fields)
    implied = {"each_day": "day", "monthly": "month", "yearly": "year"}
    units = [unit for name, unit in implied.items() if fields.pop(name, None)]
    unit = fields.pop("unit", None) or next(iter(units), "week")
    every = fields.pop("every", "1")
    if every.endswith(("th", ".")) and unit == "week" and "weekdays" in fields:
        fields["ordinal"] = every
    count = amount(every)
    if not count:
        raise CannotTell
    longer = {"fortnight": (2, "week"), "quarter": (3, "month")}
    factor, unit = longer.get(unit, (1, unit))
    return count * factor, unit


def _implied_unit(fields: Fields) -> str:
    """Return how often "always at 8", "always on the 3rd" and the like come round."""
    if fields.get("period") == "month":
        del fields["period"]
    if fields.keys() & {"month", "holiday", "slashed"}:
        return "year"
    return "month" if fields.keys() & {"day", "days", "edge", "nth"} else "day"


def _within_a_day(minutes: float, fields: Fields, start: Fields, now: datetime) -> list[_Plan]:
    if minutes % 1 and minutes > schedule.MIN_GAP_MINUTES:
        raise CannotTell
    step, weekdays = max(int(minutes), 1), _chosen_weekdays(fields)
    if "window" in fields:
        first, last = _listed(fields.pop("window"))
        if last <= first or last >= DAY:
            raise CannotTell
        times_of_day = [
            first + it * _MINUTE for it in range(0, (last - first) // _MINUTE + 1, step)
        ]
        daily = _Rhythm("DAILY", 1, _by_day(weekdays) if weekdays else "")
        return [(daily, _at(day, first), times_of_day) for day in days(start, now.date())]
    frequency, interval = ("MINUTELY", step) if step % 60 else ("HOURLY", step // 60)
    rhythm = _Rhythm(frequency, interval, _by_day(weekdays) if weekdays else "", is_anchored=True)
    if start:
        times = clocks(start)
        begins = [_at(day, it.since_midnight) for day in days(start, now.date()) for it in times]
    elif step < rrules.MINUTES_A_DAY and rrules.keeps_to_the_clock(step):
        begins = [_at(now.date(), timedelta())]  # "Every 15 minutes" keeps to the clock's quarters.
    else:
        begins = [now]
    return [(rhythm, begin, []) for begin in begins]


def _by_days(
    count: float, unit: str, fields: Fields, start: Fields, today: date, timetable: bool
) -> list[_Plan]:
    if count % 1:
        raise CannotTell
    is_open = timetable and not start
    clocked = (
        start if start.keys() & NAMES_A_CLOCK and not fields.keys() & NAMES_A_CLOCK else fields
    )
    choices = _times_of_day(clocked, timetable)
    fields.pop("iso", None)
    late = {each.days for choice in choices for each in choice}
    if len(late) > 1:
        raise CannotTell
    shift, plans = late.pop(), []
    for begin in days(start, today):
        usual = _A_FIRST_MONDAY if is_open else begin
        left = dict(fields)
        for rhythm, times in product(
            _rhythms(int(count), unit, left, begin, usual, shift), choices
        ):
            times = [each % DAY for each in times]
            plans.append((rhythm, _at(begin, min(times)), times))
    for name in fields.keys() - left.keys():
        del fields[name]
    return plans


def _times_of_day(fields: Fields, timetable: bool) -> list[list[timedelta]]:
    if "dayparts" in fields:
        named = filter(None, map(words.DAYPARTS.get, fields.pop("dayparts").split()))
        return [[timedelta(hours=hour) for hour in named]]
    if "clocks" not in fields:
        is_german = fields.get("oclock") == "uhr" and not timetable
        (usual, is_open), *others = clocks(fields, timetable=timetable)
        # "4 Uhr" is as often on the 24-hour clock, and a series would repeat the mistake.
        early = [usual - HALF_A_DAY] * (is_german and is_open and usual > HALF_A_DAY)
        return [[each] for each in (usual, *early, *(it.since_midnight for it in others))]
    return [_listed(fields.pop("clocks"), timetable)]


def _listed(text: str, timetable: bool = False) -> list[timedelta]:
    """Return the times of "8 and 8", each after the one before."""
    times: list[timedelta] = []
    for match in grammar.CLOCK.finditer(text):
        read = {name: value for name, value in match.groupdict().items() if value}
        (at, is_open), *_others = clocks(read, timetable=timetable)
        times.append(at + HALF_A_DAY if is_open and times and at <= times[-1] else at)
    return times


def _rhythms(
    count: int, unit: str, fields: Fields, today: date, usual: date, shift: int
) -> list[_Rhythm]:
    """Return the rhythms. `usual` is the day if none is named; `shift` is 1 after midnight."""
    ordinal, weekdays = fields.pop("ordinal", None), _chosen_weekdays(fields)
    if unit == "day" and not weekdays:
        return [_Rhythm("DAILY", count, is_anchored=True)]
    if unit == "week" or (unit == "day" and count == 1):
        chosen = {(each + shift) % 7 for each in weekdays or {usual.weekday()}}
        weekly = _Rhythm("WEEKLY", count, _by_day(chosen), is_anchored=not weekdays)
        if not ordinal or count == 2 or count > 5:
            return [weekly]
        monthly = _Rhythm("MONTHLY", 1, _nth([count], chosen))
        return [monthly] if count == 1 else [monthly, weekly]
    if weekdays or shift or unit == "day":
        raise CannotTell
    if unit == "year":
        return _yearly(count, fields, today, usual)
    is_named = bool(fields.keys() & {"nth", "edge", "day", "days"})
    return [_Rhythm("MONTHLY", count, _day_of_month(fields, usual), is_anchored=not is_named)]


def _chosen_weekdays(fields: Fields) -> set[int]:
    """Return the weekdays that are named, less those that are excepted."""
    chosen = weekdays_in(fields.pop("weekdays", "") or fields.pop("weekday", ""))
    if "except" in fields and not (
        chosen := (chosen or {*range(7)}) - weekdays_in(fields.pop("except"))
    ):
        raise CannotTell
    return chosen


def _day_of_month(fields: Fields, usual: date) -> str:
    if "nth" in fields:
        numbers = [-1 if it == "last" else int(it[0]) for it in fields.pop("nth").split(" and ")]
        return _nth(numbers, weekdays_in(fields.pop("nth_of")))
    if "days" in fields:
        return "BYMONTHDAY=" + ",".join(re.findall(r"\d+", fields.pop("days")))
    edges = {"start": 1, "middle": 15, "end": 31}
    number = edges[fields.pop("edge")] if "edge" in fields else int(fields.pop("day", usual.day))
    return f"BYMONTHDAY={-1 if number == 31 else number}"


def _yearly(count: int, fields: Fields, today: date, usual: date) -> list[_Rhythm]:
    if "month" in fields and fields.keys() & {"nth", "edge"}:
        month = month_of(fields.pop("month"))
        return [_Rhythm("YEARLY", count, f"BYMONTH={month};{_day_of_month(fields, usual)}")]
    is_named = bool(fields.keys() & {"day", "slashed", "holiday", "month"})
    if "year" in fields:
        raise CannotTell
    again = days(dict(fields), today + 366 * DAY) if "holiday" in fields else []
    dates = days(fields, today) if is_named else [usual]
    if again and (again[0].month, again[0].day) != (dates[0].month, dates[0].day):
        raise ScheduleError(_("That holiday moves, so I cannot repeat on it. Name a single year."))
    return [
        _Rhythm("YEARLY", count, f"BYMONTH={day.month};BYMONTHDAY={day.day}", not is_named)
        for day in dates
    ]


def _by_day(weekdays: Iterable[int]) -> str:
    return "BYDAY=" + ",".join(rrules.WEEKDAYS[each] for each in sorted(weekdays))


def _nth(numbers: list[int], weekdays: set[int]) -> str:
    if len(weekdays) == 1:
        return "BYDAY=" + ",".join(f"{it}{rrules.WEEKDAYS[min(weekdays)]}" for it in numbers)
    listed = ",".join(map(str, numbers))
    if len(weekdays) == 7:
        return f"BYMONTHDAY={listed}"
    return f"{_by_day(weekdays)};BYSETPOS={listed}"


def _lines(rule: str, times: list[timedelta]) -> list[str]:
    """Return a rule for each minute of the hour, since BYHOUR and BYMINUTE multiply."""
    if len(times) < 2:
        return [rule]
    if "BYSETPOS" in rule:
        raise CannotTell
    hours: dict[int, list[str]] = {}
    for each in sorted(times):
        hour, minute = divmod(each // _MINUTE, 60)
        hours.setdefault(minute, []).append(str(hour))
    return [f"{rule};BYHOUR={','.join(at)};BYMINUTE={minute}" for minute, at in hours.items()]


def _first_wall_time(firing: datetime, zone: tzinfo | None, times: list[timedelta]) -> datetime:
    """Return the series' start. A firing in a skipped hour is late, so its time is not used."""
    wall = firing.astimezone(zone).replace(tzinfo=None)
    return _at(wall.date(), times[0]) if len(times) == 1 else wall


def _lasts(end: Fields, first: datetime, is_through: bool) -> list[datetime]:
    """Return when a series ends. It includes its last day, and ends as a month or week begins."""
    times = [it.since_midnight for it in clocks(end)] if end.keys() & NAMES_A_CLOCK else []
    if end and end.keys() <= _NAMES_A_PERIOD:
        is_through |= end.get("period") == "weekend"
        dates = [it.last if is_through else it.first - DAY for it in periods(end, first.date())]
    else:
        dates = days(end, first.date())
    if end:
        raise CannotTell
    return [_at(day, each) for day in dates for each in times or [DAY - timedelta(seconds=1)]]


def _after(first: datetime, lasting: str) -> list[datetime]:
    step, elapsed = length_of(lasting)
    return [first + step + elapsed - timedelta(seconds=1)]


def _at(day: date, since_midnight: timedelta) -> datetime:
    return datetime.combine(day, time()) + since_midnight
