"""When something is due: once, or by a cron expression read on the owner's wall clock."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import pairwise

from babel.dates import format_date, get_day_names
from babel.lists import format_list
from cronsim import CronSim, CronSimError

from config.errors import Problem
from config.i18n import _, language

MIN_GAP_MINUTES = 5
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)
_LEAP_YEAR = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Once:
    at: datetime  # Aware, in the owner's zone.


@dataclass(frozen=True)
class Recurring:
    cron: str  # Carries no zone, so that it follows the owner to a new one.


Schedule = Once | Recurring


class ScheduleError(Problem):
    """Its text is for the owner: the cause and the fix, in their language."""


def wall_time(naive: datetime, zone: tzinfo) -> datetime:
    """A time that occurs twice is the first; a skipped one is the first minute after the gap."""
    local = naive.replace(tzinfo=zone, fold=0)
    while _on_the_wall(local, zone) != local.replace(tzinfo=None):
        local = local.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return local


def recurring(cron: str) -> Recurring:
    """Raises ScheduleError unless `cron` has five valid fields, occurs, and not too often."""
    cron = " ".join(cron.split())
    unusable = _(
        "“{cron}” is not a schedule that ever occurs. Give five cron fields "
        "(minute, hour, day, month, weekday), such as “0 9 * * 1-5”."
    ).format(cron=cron)
    if len(cron.split()) != 5:
        raise ScheduleError(unusable)
    try:
        fields = CronSim(cron, _LEAP_YEAR)
        next(fields)
    except (CronSimError, StopIteration, ValueError):
        raise ScheduleError(unusable) from None
    if min(_gaps(_minutes_of_day(fields))) < MIN_GAP_MINUTES:
        raise ScheduleError(
            _("That repeats too often. Leave at least {minutes} minutes in between.").format(
                minutes=MIN_GAP_MINUTES
            )
        )
    return Recurring(cron)


# cronsim is given naive times only, so that `wall_time` alone decides about clock changes.
def next_after(cron: str, after: datetime, zone: tzinfo) -> datetime:
    """The first firing strictly after `after`, in UTC."""
    walls = CronSim(cron, _on_the_wall(after, zone))
    firings = (wall_time(wall, zone).astimezone(UTC) for wall in walls)
    return next(firing for firing in firings if firing > after)


def latest_until(cron: str, until: datetime, zone: tzinfo) -> datetime:
    """The last firing at or before `until`, in UTC."""
    # Start ahead: at the second 02:10 of a night, the first 02:30 has already been.
    walls = CronSim(cron, _on_the_wall(until, zone) + _LONGEST_CLOCK_CHANGE, reverse=True)
    firings = (wall_time(wall, zone).astimezone(UTC) for wall in walls)
    return next(firing for firing in firings if firing <= until)


def describe(cron: str) -> str:
    """`every weekday at 09:00`, or the expression itself where words would not be exact."""
    fields = CronSim(cron, _LEAP_YEAR)
    times = _minutes_of_day(fields)
    words = None
    if cron.split()[2:] == ["*", "*", "*"] and times[0] == 0 and len(times) > 1:
        words = _interval_in_words(_gaps(times))
    if words is None and len(times) <= 4:
        clocks = _listed([f"{minute // 60:02}:{minute % 60:02}" for minute in times])
        words = _days_in_words(cron, fields, clocks)
    return words or _("on the cron schedule `{cron}`").format(cron=cron)


def _on_the_wall(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None)


def _minutes_of_day(fields: CronSim) -> list[int]:
    return sorted(hour * 60 + minute for hour in fields.hours for minute in fields.minutes)


def _gaps(times: list[int]) -> set[int]:
    return {later - earlier for earlier, later in pairwise([*times, times[0] + 24 * 60])}


def _listed(items: list[str]) -> str:
    return format_list(items, locale=language())


def _interval_in_words(gaps: set[int]) -> str | None:
    if len(gaps) > 1:
        return None
    (gap,) = gaps
    if gap == 60:
        return _("every hour")
    if gap % 60 == 0:
        return _("every {count} hours").format(count=gap // 60)
    return _("every {count} minutes").format(count=gap)


def _days_in_words(cron: str, fields: CronSim, time: str) -> str | None:
    day, month, weekday = cron.upper().split()[2:]
    if day == month == "*" and not {"#", "L"} & set(weekday):
        weekdays = {(number - 1) % 7 for number in fields.weekdays if isinstance(number, int)}
        return _weekdays_in_words(sorted(weekdays), time)
    if weekday != "*":
        return None
    if day == "L" and month == "*":
        return _("on the last day of every month at {time}").format(time=time)
    if day.isdigit() and month == "*":
        return _("on day {day} of every month at {time}").format(day=int(day), time=time)
    if day.isdigit() and len(fields.months) == 1:
        anniversary = date(_LEAP_YEAR.year, min(fields.months), int(day))
        pattern = "d. MMMM" if language() == "de" else "d MMMM"
        return _("every year on {date} at {time}").format(
            date=format_date(anniversary, pattern, locale=language()), time=time
        )
    return None


def _weekdays_in_words(weekdays: list[int], time: str) -> str:
    if len(weekdays) == 7:
        return _("every day at {time}").format(time=time)
    if weekdays == [0, 1, 2, 3, 4]:
        return _("every weekday at {time}").format(time=time)
    names = get_day_names("wide" if len(weekdays) == 1 else "abbreviated", locale=language())
    days = _listed([names[weekday] for weekday in weekdays])
    return _("every {days} at {time}").format(days=days, time=time)
