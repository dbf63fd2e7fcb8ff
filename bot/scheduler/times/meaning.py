"""What the fields of a phrase mean: one schedule, or several if it can be read in several ways."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from bot.scheduler.schedule import Once, Schedule, ScheduleError, wall_time
from bot.scheduler.times import grammar, repeats
from bot.scheduler.times import zones as time_zones
from bot.scheduler.times.clocks import HALF_A_DAY, HOUR, NAMES_A_CLOCK, Clock, clocks
from bot.scheduler.times.days import (
    DAY,
    NAMES_A_DAY,
    CannotTell,
    Fields,
    days,
    length_of,
    no_such_time,
)

_AT_ONCE = 1.5 * HOUR
_SOON = 2 * HOUR
_LATER_TODAY = 6 * HOUR
_LATE_AFTERNOON = 16
_LATE = 21


def meanings(fields: Fields, now: datetime, *, timetable: bool = False) -> list[Schedule]:
    """Return the readings, the likeliest first. A single time may have passed.

    Raises ScheduleError, which is CannotTell if a field has no place in any reading.
    """
    found: list[Schedule] = []
    zones: list[ZoneInfo | None] = [*zones_in(fields)] or [None]
    try:
        for zone in zones:
            left = {name: value for name, value in fields.items() if name != "zone"}
            if grammar.repeats(left):
                found += repeats.meanings(left, now, zone, timetable=timetable)
            else:
                found += (Once(at.astimezone(now.tzinfo)) for at in _moments(left, now, zone))
            if left or not found:
                raise CannotTell
    except ScheduleError:
        raise
    except (ValueError, OverflowError):
        raise no_such_time() from None
    if fields.get("period") == "month" and not fields.keys() & {"which_period", "edge", "unit"}:
        # "The 15th of the month" may be this month's, or every month's.
        monthly = {name: value for name, value in fields.items() if name != "period"}
        found += meanings(monthly | {"unit": "month"}, now)
    return [*dict.fromkeys(found)]


def zones_in(fields: Fields) -> list[ZoneInfo]:
    if "zone" not in fields:
        return []
    if not (zones := time_zones.named(fields["zone"].replace("~", " "))):
        raise CannotTell
    return zones


def is_countdown(fields: Fields) -> bool:
    return "offset" not in fields and bool(length_of(fields.get("spans", ""))[1])


def at(day: date, since_midnight: timedelta, zone: tzinfo | None) -> datetime:
    assert zone is not None
    return wall_time(datetime.combine(day, time()) + since_midnight, zone)


def _moments(fields: Fields, now: datetime, zone: ZoneInfo | None) -> list[datetime]:
    if "spans" in fields:
        return _after_span(fields, now, zone)
    there = now.astimezone(zone) if zone else now
    is_dated, is_today = bool(fields.keys() & NAMES_A_DAY), fields.get("ahead") in ("today", "this")
    is_weekend = fields.get("period") == "weekend"
    is_exact = "minute" in fields and fields.get("oclock") != "oclock"
    is_german = fields.get("oclock") == "uhr"
    times = clocks(fields)
    found = []
    for day in days(fields, now.date()) if is_dated else [there.date()]:
        for clock in times:
            if is_today or not is_dated:
                found += _next(day, clock, there, is_today, is_exact, is_german)
            else:
                moment = at(day, clock.since_midnight, there.tzinfo)
                on_sunday = is_weekend and day.weekday() == 5 and not is_after(moment, now)
                found.append(at(day + on_sunday * DAY, clock.since_midnight, there.tzinfo))
    return found


def _next(
    day: date, clock: Clock, now: datetime, is_today: bool, is_exact: bool, is_german: bool
) -> list[datetime]:
    """Return when a time without a day, or with "today", comes next."""

    def coming(since_midnight: timedelta) -> datetime:
        # Said at 00:10, "tonight at 1" is in this night, which began yesterday.
        steps = (-1, 0) if is_today else (-1, 0, 1)
        moments = [at(day + step * DAY, since_midnight, now.tzinfo) for step in steps]
        return next((each for each in moments if is_after(each, now)), moments[-1])

    usual = coming(clock.since_midnight)
    if not clock.is_open:
        return [usual]
    if clock.since_midnight >= HALF_A_DAY:
        early = coming(clock.since_midnight - HALF_A_DAY)
        if now < early < usual and early - now <= _AT_ONCE:
            return [early]  # "At 12:15", said at 23:05.
        is_night = now.hour >= _LATE or now.date() == early.date()
        is_likely = early - now <= _SOON or (is_night and early.hour >= 5)
        return [early, usual] if is_likely and now < early < usual else [usual]
    evening = coming(clock.since_midnight + HALF_A_DAY)
    if not is_after(evening, now) or now < usual < evening:
        return [usual]
    is_near = evening - now <= _LATER_TODAY or now.hour >= _LATE_AFTERNOON
    if evening - now <= _SOON or (is_near and not is_german):
        return [evening]
    is_timetable = (is_exact or is_german) and not is_near
    return [usual] if is_timetable and not is_today else [evening, usual]


def is_after(moment: datetime, now: datetime) -> bool:
    # Datetimes of one zone compare by wall clock, which is wrong in the repeated hour.
    return moment.timestamp() > now.timestamp()


def _after_span(fields: Fields, now: datetime, zone: ZoneInfo | None) -> list[datetime]:
    """Return the times after a span. Days and longer keep the wall time; shorter ones elapse."""
    step, elapsed = length_of(fields["spans"])
    wall = timedelta(hours=now.hour, minutes=now.minute)
    if not elapsed:
        from_now = fields.keys() == {"spans"} and "fortnight" not in fields["spans"]
        times = [Clock(wall)] if from_now else clocks(fields)
        there = zone or now.tzinfo
        return [
            at(day, it.since_midnight, there) for day in days(fields, now.date()) for it in times
        ]
    del fields["spans"]
    elapsed += timedelta(minutes=int(fields.pop("odd_minutes", 0)))
    if offset := fields.pop("offset", None):
        if step or not fields.keys() & NAMES_A_CLOCK:
            raise CannotTell
        starts = _moments(fields, now, zone)
    else:
        starts = [at(now.date() + step, wall, now.tzinfo) if step else now]
    return [each.astimezone(UTC) + (-elapsed if offset == "before" else elapsed) for each in starts]
