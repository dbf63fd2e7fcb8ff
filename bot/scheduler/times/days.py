"""Which days the fields of a phrase name.

Each function takes the fields that it reads out of `fields`, so that none can go unheeded.
Where a list has several entries, the phrase can be read in several ways.
"""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from bot.scheduler.schedule import ScheduleError
from bot.scheduler.times import grammar, holidays, words
from config.i18n import _

Fields = dict[str, str]

DAY = timedelta(days=1)
WEEK = 7 * DAY
SATURDAY = 5
NAMES_A_DAY = {"ahead", "weekday", "day", "slashed", "spans", "holiday", "period", "month", "nth"}
NAMES_A_DAY |= {"edge", "which_year", "workdays"}
_STEPS = {"last": -1, "this": 0, "next": 1, "coming": 1, "afternext": 2}
_EDGES = ("start", "middle", "end")
_MONTHS_TO_SEARCH = 12 * 9  # 29 February can be eight years away.


class Period(NamedTuple):
    first: date
    last: date


class CannotTell(ScheduleError):
    """Each part of a phrase was read, but together they name no time."""

    def __init__(self) -> None:
        super().__init__(
            _("I cannot tell which time that is. Give a day and a time, as in “Friday 17:00”.")
        )


def no_such_time() -> ScheduleError:
    return ScheduleError(_("That date or time does not exist. Please check the numbers."))


def amount(token: str) -> float:
    named = {"a": 1, "the": 1, "half": 0.5, "other": 2}
    return named.get(token) or float(token.removesuffix("th").replace(",", "."))


def weekday_of(token: str) -> int:
    if token not in (*words.WEEKDAYS, *words.SHORT_WEEKDAYS):
        raise CannotTell
    return words.SHORT_WEEKDAYS.index(token[:3])


def month_of(token: str) -> int:
    names = [name[:3] for name in words.MONTHS]
    return int(token) if token.isdigit() else names.index(token[:3]) + 1


def length_of(spans: str) -> tuple[relativedelta, timedelta]:
    """Return the part of a span that is counted in calendar days, and the part that elapses."""
    months = days = seconds = 0.0
    counted = spans if " " in spans else f"1 {spans}"  # "Friday week".
    for number, half, unit, later_half in grammar.SPAN.findall(counted):
        units = amount(number) + 0.5 * bool(half or later_half)
        months += units * words.MONTHS_IN.get(unit, 0)
        days += units * words.DAYS_IN.get(unit, 0)
        seconds += units * words.SECONDS_IN.get(unit, 0)
    if months % 1:
        raise CannotTell
    return relativedelta(months=int(months), days=int(days)), timedelta(days % 1, seconds)


def days(fields: Fields, today: date) -> list[date]:
    """Return the day that is meant, which is today if none is named."""
    fields.pop("iso", None)
    if "spans" in fields:
        return _after_span(fields, today)
    if "ahead" in fields:
        return [today + words.DAYS_AHEAD.get(fields.pop("ahead"), 0) * DAY]
    if "workdays" in fields:
        coming = (today + number * DAY for number in count(1))
        workdays = (day for day in coming if day.weekday() < SATURDAY)
        return [*islice(workdays, int(fields.pop("workdays")))][-1:]
    if "holiday" in fields:
        return [_holiday(fields, today)]
    if "slashed" in fields or {"day", "month"} <= fields.keys():
        return _fitting_weekday(fields, _dates(fields, today))
    if fields.keys() & {"period", "month", "which_year"}:
        return _within_period(fields, today)
    if "day" in fields:
        return _by_number(fields, today)
    if "nth" in fields:
        return _within_period(fields, today, Period(*_month(today)))
    return _by_weekday(fields, today) if "weekday" in fields else [today]


def periods(fields: Fields, today: date) -> list[Period]:
    """Return the week, weekend, month or year that is named."""
    year = _year(fields, today)
    if month := fields.pop("month", None):
        number = month_of(month)
        return [_month(date(year or today.year + (number < today.month), number, 1))]
    kind = fields.pop("period", "year")
    if kind == "year":
        return [Period(date(year or today.year, 1, 1), date(year or today.year, 12, 31))]
    if year:
        raise CannotTell
    which = fields.pop("which_period", "this")
    if kind == "month":
        return [_month(today + relativedelta(months=_STEPS[which]))]
    monday = today - today.weekday() * DAY + _STEPS[which] * WEEK
    if kind == "week":
        return [Period(monday, monday + 6 * DAY)]
    mondays = [monday]
    if today.weekday() < SATURDAY and which in ("next", "coming"):
        mondays = [monday, monday - WEEK] if which == "next" else [monday - WEEK]
    return [Period(each + SATURDAY * DAY, each + 6 * DAY) for each in mondays]


def _month(day: date) -> Period:
    return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def _year(fields: Fields, today: date) -> int | None:
    if "year" in fields:
        return int(fields.pop("year"))
    if "short_year" in fields:
        return 2000 + int(fields.pop("short_year"))
    return today.year + _STEPS[fields.pop("which_year")] if "which_year" in fields else None


def _coming(weekday: int, today: date) -> date:
    return today + (weekday - today.weekday()) % 7 * DAY


def _by_weekday(fields: Fields, today: date) -> list[date]:
    weekday, which = weekday_of(fields.pop("weekday")), fields.pop("which", "this")
    if which == "last":
        return [_coming(weekday, today) - WEEK]
    if which == "this":
        return [_coming(weekday, today)]
    found = _coming(weekday, today + DAY) + (which == "afternext") * WEEK
    # Who means tomorrow says so, and "next Friday" on a Thursday is as likely a week later.
    return [found, found + WEEK] if which == "next" and found == today + DAY else [found]


def _after_span(fields: Fields, today: date) -> list[date]:
    step, elapsed = length_of(fields.pop("spans"))
    if elapsed:
        raise CannotTell
    if offset := fields.pop("offset", None):
        is_next = fields.get("which") == "next" and "weekday" in fields
        if not fields.keys() & NAMES_A_DAY:
            raise CannotTell
        starts = days(fields, today)
        if is_next and starts[0].weekday() > today.weekday():
            starts.append(starts[0] + WEEK)
        return [start - step if offset == "before" else start + step for start in starts]
    if "ahead" in fields or not fields.keys() & {"weekday", "day"}:
        return [each + step for each in days(fields, today)]
    reached = today + step
    if "day" in fields and not step.days:
        return _fitting_weekday(fields, [reached.replace(day=int(fields.pop("day")))])
    weekday = weekday_of(fields.pop("weekday", ""))
    in_that_week = reached + (weekday - reached.weekday()) * DAY
    if step.months or step.years or step.days % 7:
        return [in_that_week, _coming(weekday, reached), reached]
    return [in_that_week, _coming(weekday, reached)]


def _holiday(fields: Fields, today: date) -> date:
    token, which = fields.pop("holiday"), fields.pop("which", "this")
    if year := _year(fields, today):
        return holidays.date_of(token, year)
    is_over = holidays.date_of(token, today.year) < today + (which == "next") * DAY
    return holidays.date_of(
        token, today.year + is_over + {"last": -1, "afternext": 1}.get(which, 0)
    )


def _dates(fields: Fields, today: date) -> list[date]:
    if slashed := fields.pop("slashed", None):
        one, other = map(int, slashed.split("/"))
        pairs = [pair for pair in ((one, other), (other, one)) if pair[1] <= 12]
    else:
        pairs = [(int(fields.pop("day")), month_of(fields.pop("month")))]
    since = today + (fields.pop("which", "") == "next") * DAY
    if year := _year(fields, today):
        return [date(year, month, number) for number, month in pairs]
    found = [
        next((day for day in _numbered(number, since) if day.month == month), None)
        for number, month in pairs
    ]
    if None in found or not found:
        raise no_such_time()
    return [*filter(None, found)]


def _numbered(number: int, since: date) -> Iterator[date]:
    """Yield the days from `since` on that have this number in their month."""
    for months in range(_MONTHS_TO_SEARCH):
        first, last = _month(since + relativedelta(months=months))
        if 0 < number <= last.day and first.replace(day=number) >= since:
            yield first.replace(day=number)


def _by_number(fields: Fields, today: date) -> list[date]:
    if not (coming := [*_numbered(int(fields.pop("day")), today)]):
        raise no_such_time()
    if "weekday" not in fields:
        return coming[:1]
    weekday = weekday_of(fields.pop("weekday"))
    return [*(day for day in coming if day.weekday() == weekday)][:1] + coming[:1]


def _fitting_weekday(fields: Fields, dates: list[date]) -> list[date]:
    """Return the dates, and the named weekday too if it does not fit: either may be the slip."""
    if "weekday" not in fields or not dates:
        return dates
    weekday = weekday_of(fields.pop("weekday"))
    return dates if len({*dates}) > 1 else [dates[0], _coming(weekday, dates[0] - 3 * DAY)]


def _within_period(fields: Fields, today: date, given: Period | None = None) -> list[date]:
    kind = "month" if given or "month" in fields else fields.get("period", "year")
    is_open = kind == "month" and not fields.keys() & {"which_period", "month"}
    place = {name: fields.pop(name) for name in fields.keys() & {"day", "nth", "nth_of", "edge"}}
    found: list[date] = []
    for period in [given] if given else periods(fields, today):
        if kind == "weekend":
            found.append(period.first if today > period.last else max(period.first, today))
        elif kind == "week" and "weekday" in fields:
            found.append(_coming(weekday_of(fields.pop("weekday")), period.first))
        elif not place:
            found += (max(_place_in(period, {"edge": it}, kind), today) for it in _EDGES)
        elif (day := _place_in(period, place, kind)) < today and is_open:
            found.append(_place_in(_month(period.last + DAY), place, kind))
        else:
            found.append(day)
    if kind == "weekend" and place:
        raise CannotTell
    return [*found, found[0] + WEEK] if given else _fitting_weekday(fields, found)


def _place_in(period: Period, place: Fields, kind: str) -> date:
    first, last = period
    if edge := place.get("edge"):
        if kind == "week":
            return first + {"start": 0, "middle": 2, "end": 4}[edge] * DAY
        middle = first + 14 * DAY if kind == "month" else first.replace(month=7)
        return {"start": first, "middle": middle, "end": last}[edge]
    if "day" in place and kind == "month":
        return first.replace(day=int(place["day"]))
    if "nth" not in place:
        raise CannotTell
    wanted = weekdays_in(place["nth_of"])
    every = (first + number * DAY for number in range((last - first).days + 1))
    fitting = [day for day in every if day.weekday() in wanted]
    index = -1 if place["nth"] == "last" else int(place["nth"][0]) - 1
    if index >= len(fitting):
        raise no_such_time()
    return fitting[index]


def weekdays_in(listed: str) -> set[int]:
    """Return the weekdays of "monday to wednesday and friday", "weekends" or "day"."""
    found = set(range(7)) if listed == "day" else set()
    for first, last in grammar.DAY_OR_RANGE.findall(listed):
        if first.startswith("week"):
            found |= {5, 6} if first.startswith("weekend") else set(range(5))
        else:
            start, end = weekday_of(first[:3]), weekday_of((last or first)[:3])
            found |= {(start + step) % 7 for step in range((end - start) % 7 + 1)}
    return found
