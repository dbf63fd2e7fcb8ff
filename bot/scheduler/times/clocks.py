"""Which time of day the fields of a phrase name. It consumes them, as in `days`."""

from datetime import timedelta
from typing import NamedTuple

from bot.scheduler.times.days import Fields, no_such_time
from bot.scheduler.times.words import DAYPARTS

HOUR = timedelta(hours=1)
HALF_A_DAY = 12 * HOUR
USUAL = 9 * HOUR
NAMES_A_CLOCK = {"hour", "daypart", "clocks", "dayparts"}
_LAST_BARE_AFTERNOON_HOUR = 6
_HOURS_OFF = {"late": 2, "middle": 1}
_MINUTES_OFF = {"quarter": 15, "half": 30, "halb": 30, "dreiviertel": 15}


class Clock(NamedTuple):
    since_midnight: timedelta
    """24 hours or more for the night that ends the day."""
    is_open: bool = False
    """Nothing says which half of the day is meant, so this is the usual one."""


def clocks(fields: Fields, *, timetable: bool = False) -> list[Clock]:
    """Return the time of day, 09:00 if none is named. In a `timetable`, 6:30 is in the morning."""
    part, shade = fields.pop("daypart", ""), fields.pop("shade", "")
    daypart = DAYPARTS.get("morning" if part in ("frueh", "early") else part)
    if "hour" not in fields:
        usual = USUAL if daypart is None else daypart * HOUR
        shaded = [Clock(usual + _HOURS_OFF.get(shade, -2) * HOUR)] if shade else []
        return [*shaded, Clock(usual)]
    written, meridiem = fields.pop("hour"), fields.pop("meridiem", "")
    has_minutes, is_german = "minute" in fields, fields.pop("oclock", "") == "uhr"
    hour, minutes = int(written), _minutes(fields)
    if hour > 24 or (meridiem == "a.m" and hour > 12):
        raise no_such_time()
    at_night = daypart is not None and daypart >= DAYPARTS["evening"]
    small_hours = 5 + (part == "night")
    if at_night and meridiem != "pm" and (hour < small_hours or hour == 12 or meridiem):
        return [Clock((24 + hour % 12) * HOUR + minutes)]  # "Tonight at 1".
    if meridiem:
        return [Clock((hour % 12 + 12 * (meridiem == "pm")) * HOUR + minutes)]
    as_written = hour * HOUR + minutes
    if hour == 12 and daypart == DAYPARTS["morning"]:
        return [Clock(as_written + HALF_A_DAY), Clock(as_written)]
    if hour < 12 and daypart is not None and daypart != 12:
        return [Clock(as_written + HALF_A_DAY * (daypart > 12))]
    if hour > 12 or written[0] == "0" or "iso" in fields:
        return [Clock(as_written)]
    if has_minutes and (is_german or timetable) and daypart is None:
        # "6:30 Uhr" is on the 24-hour clock.
        return [Clock(as_written, is_open=_LAST_BARE_AFTERNOON_HOUR < hour < 12)]
    # Few people want a reminder at five in the morning without saying so.
    usual = as_written + HALF_A_DAY * (hour <= _LAST_BARE_AFTERNOON_HOUR)
    return [Clock(usual, is_open=daypart is None)]


def _minutes(fields: Fields) -> timedelta:
    minutes = int(fields.pop("minute", "0").removeprefix("oh "))
    if off := fields.pop("off", None):
        direction = fields.pop("direction", "past" if off == "half" else "to")
        minutes = (_MINUTES_OFF.get(off) or int(off)) * (
            1 if direction in ("past", "after") else -1
        )
    if abs(minutes) > 59:
        raise no_such_time()
    return timedelta(minutes=minutes - 30 * bool(fields.pop("halb", None)))
