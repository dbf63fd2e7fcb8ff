"""What the parts of a time phrase mean. `fields` holds the named groups of `time_words.PARTS`."""

from calendar import monthrange
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta

from bot.agenda import time_words as words
from bot.agenda.notation import from_cron
from bot.agenda.schedule import (
    MIN_GAP_MINUTES,
    Once,
    Recurring,
    Schedule,
    ScheduleError,
    wall_time,
)
from config.i18n import _, day, moment

Fields = Mapping[str, str]

_DEFAULT_TIME = timedelta(hours=9)
_LAST_BARE_AFTERNOON_HOUR = 6
_REPEATS = {"weekdays", "workdays", "weekends", "each_day", "monthly", "unit", "adverb"}
_DAYS = {"ahead", "weekday", "day", "slashed"}


def meaning(fields: Fields, now: datetime) -> Schedule:
    try:
        if fields.keys() & _REPEATS:
            return _repeating(fields, now)
        at = _after_spans(fields, now) if "spans" in fields else _on_a_day(fields, now)
        return still_ahead(at, now)
    except ScheduleError:
        raise
    except (ValueError, OverflowError):
        raise no_such_time() from None


def still_ahead(at: datetime, now: datetime) -> Once:
    # Datetimes of one zone compare by wall clock, which is wrong in the repeated hour.
    if at.timestamp() <= now.timestamp():
        raise ScheduleError(
            _("{moment} has already passed. Which later time do you mean?").format(
                moment=moment(at)
            )
        )
    return Once(at)


def no_such_time() -> ScheduleError:
    return ScheduleError(_("That date or time does not exist. Please check the numbers."))


def _number(word: str) -> float:
    return words.NUMBERS[word] if word in words.NUMBERS else float(word.replace(",", "."))


def _at(on: date, since_midnight: timedelta, now: datetime) -> datetime:
    assert now.tzinfo is not None
    return wall_time(datetime.combine(on, time()) + since_midnight, now.tzinfo)


def _time_of_day(fields: Fields, default: timedelta = _DEFAULT_TIME) -> timedelta:
    """Time since midnight: 24 hours or more for the night that ends the day."""
    daypart = words.DAYPARTS.get(fields.get("daypart", ""))
    if "hour" not in fields:
        return default if daypart is None else timedelta(hours=daypart)
    minute = int(fields.get("minute", 0))
    if minute > 59:
        raise no_such_time()
    if off := fields.get("off"):
        minute = words.MINUTES_OFF.get(off) or int(_number(off))
        minute *= 1 if fields.get("direction") in ("past", "nach") else -1
    return timedelta(hours=_hour(fields, daypart), minutes=minute)


def _hour(fields: Fields, daypart: int | None) -> int:
    hour, meridiem = int(_number(fields["hour"])), fields.get("meridiem")
    if hour > 24 or (meridiem == "a" and hour > 12):
        raise no_such_time()
    at_night = daypart is not None and daypart >= words.DAYPARTS["evening"]
    if at_night and meridiem != "p" and (hour < 5 or hour == 12 or meridiem == "a"):
        return 24 + hour % 12  # "Tonight at 1".
    if meridiem:
        return hour % 12 + (12 if meridiem == "p" else 0)
    if hour >= 12 or fields["hour"].startswith("0") or "iso" in fields:
        return hour
    if fields.get("oclock") == "uhr" and "minute" in fields and daypart is None:
        return hour  # "6:30 Uhr" is on the 24-hour clock.
    if daypart is not None and daypart != 12:
        return hour + 12 if daypart > 12 else hour
    # Few people want a reminder at five in the morning without saying so.
    return hour + 12 if hour <= _LAST_BARE_AFTERNOON_HOUR else hour


def _on_a_day(fields: Fields, now: datetime) -> datetime:
    clock, on = _time_of_day(fields), _date(fields, now.date())
    names_a_day = bool(fields.keys() & _DAYS)
    if on == now.date() and (not names_a_day or "ahead" in fields):
        # Said at 00:10, "tonight at 1" is in this night, which began yesterday.
        this_night = _at(on - timedelta(days=1), clock, now)
        if this_night.timestamp() > now.timestamp():
            return this_night
    at = _at(on, clock, now)
    if not names_a_day and at.timestamp() <= now.timestamp():
        return _at(on + timedelta(days=1), clock, now)
    return at


def _date(fields: Fields, today: date) -> date:
    if "weekday" in fields:
        ahead = words.WEEKDAYS[fields["weekday"]] - today.weekday()
        if "next_week" in fields:
            return today + timedelta(days=ahead + 7)
        return today + timedelta(days=ahead % 7 or (7 if "next" in fields else 0))
    if not fields.keys() & {"day", "slashed"}:
        return today + timedelta(days=words.DAYS_AHEAD.get(fields.get("ahead", ""), 0))
    found = _calendar_date(fields, today)
    if words.WEEKDAYS.get(fields.get("named_weekday", "")) not in (None, found.weekday()):
        raise ScheduleError(
            _("The weekday does not fit the date, which is {day}. Give just one of them.").format(
                day=day(found)
            )
        )
    return found


def _calendar_date(fields: Fields, today: date) -> date:
    number, month = _day_and_month(fields)
    if month is not None and (year := fields.get("year")):
        return date(int(year) + (2000 if len(year) == 2 else 0), month, number)
    for months_ahead in range(12 * 9):  # 29 February can be eight years away.
        first = _add_months(today.replace(day=1), months_ahead)
        exists = month in (None, first.month) and number <= monthrange(first.year, first.month)[1]
        if exists and first.replace(day=number) >= today:
            return first.replace(day=number)
    raise no_such_time()


def _day_and_month(fields: Fields) -> tuple[int, int | None]:
    if slashed := fields.get("slashed"):
        smaller, larger = sorted(map(int, slashed.split("/")))
        if smaller != larger <= 12:
            raise ScheduleError(
                _("“{date}” can be read in two ways. Name the month, as in “3 March”.").format(
                    date=slashed
                )
            )
        return larger, smaller
    month = fields.get("month")
    return int(fields["day"]), None if month is None else words.MONTHS.get(month) or int(month)


def _add_months(start: date, months: int) -> date:
    year, index = divmod(start.year * 12 + start.month - 1 + months, 12)
    return date(year, index + 1, min(start.day, monthrange(year, index + 1)[1]))


def _after_spans(fields: Fields, now: datetime) -> datetime:
    """Days and longer keep the wall time; hours and shorter are elapsed time."""
    amounts = dict.fromkeys(words.UNITS.values(), 0.0)
    spans = words.SPAN.findall(fields["spans"])
    for amount, unit in spans:
        amounts[words.UNITS[unit]] += _number(amount)
    if "and_a_half" in fields:
        amounts[words.UNITS[spans[-1][1]]] += 0.5
    months = amounts[words.MONTH] + 12 * amounts[words.YEAR]
    days, rest_of_day = divmod(amounts[words.DAY] + 7 * amounts[words.WEEK], 1)
    elapsed = timedelta(
        hours=amounts[words.HOUR] + 24 * rest_of_day,
        minutes=amounts[words.MINUTE] + int(fields.get("odd_minutes", 0)),
        seconds=amounts[words.SECOND],
    )
    if months % 1 or (elapsed and fields.keys() & {"hour", "daypart"}):
        raise ScheduleError(
            _("I cannot tell which time that is. Give a day and a time, as in “Friday 17:00”.")
        )
    start = now
    if months or days:
        on = _add_months(now.date(), int(months)) + timedelta(days=days)
        start = _at(on, _time_of_day(fields, timedelta(hours=now.hour, minutes=now.minute)), now)
    return (start.astimezone(UTC) + elapsed).astimezone(now.tzinfo)


def _repeating(fields: Fields, now: datetime) -> Recurring:
    unit = words.UNITS.get(fields.get("unit", ""), words.ADVERBS.get(fields.get("adverb", "")))
    count = _number(fields.get("count", "1"))
    if unit is not None and unit <= words.HOUR:
        if fields.keys() & {*_DAYS, "hour", "daypart"}:
            raise _cannot_repeat()
        return _interval(count * {words.SECOND: 1 / 60, words.MINUTE: 1, words.HOUR: 60}[unit])
    if count != 1:
        raise _cannot_repeat()
    clock = _time_of_day(fields)
    hour, minute = divmod(clock.seconds // 60, 60)
    if "monthly" in fields or unit in (words.MONTH, words.YEAR):
        if "weekday" in fields or clock.days:
            raise _cannot_repeat()
        on = _date(fields, now.date())
        if unit == words.YEAR:
            return from_cron(f"{minute} {hour} {on.day} {on.month} *")
        # The 31st means the month's end; taken literally it would skip five months.
        return from_cron(f"{minute} {hour} {'L' if on.day == 31 else on.day} * *")
    if fields.keys() & {"day", "slashed"} or (unit == words.DAY and "weekday" in fields):
        raise _cannot_repeat()
    weekdays = {_date(fields, now.date()).weekday()} if unit == words.WEEK else _weekdays(fields)
    numbers = ",".join(map(str, sorted((each + clock.days + 1) % 7 for each in weekdays)))
    short = {"0,1,2,3,4,5,6": "*", "1,2,3,4,5": "1-5"}
    return from_cron(f"{minute} {hour} * * {short.get(numbers, numbers)}")


def _weekdays(fields: Fields) -> set[int]:
    if "workdays" in fields:
        return set(range(5))
    if "weekends" in fields:
        return {5, 6}
    found: set[int] = set()
    for first, last in words.WEEKDAY_OR_RANGE.findall(fields.get("weekdays", "mon-sun")):
        start, end = words.WEEKDAYS[first], words.WEEKDAYS[last or first]
        found |= {(start + step) % 7 for step in range((end - start) % 7 + 1)}
    return found


def _interval(minutes: float) -> Recurring:
    # Cron starts counting afresh each hour and each day, so other steps would be uneven.
    if minutes < MIN_GAP_MINUTES or (minutes < 60 and minutes % 1 == 0 and 60 % minutes == 0):
        return from_cron(f"*/{max(int(minutes), 1)} * * * *")
    if minutes < 24 * 60 and minutes % 60 == 0 and 24 * 60 % minutes == 0:
        return from_cron("0 * * * *" if minutes == 60 else f"0 */{int(minutes) // 60} * * *")
    raise _cannot_repeat()


def _cannot_repeat() -> ScheduleError:
    return ScheduleError(
        _(
            "I cannot repeat in that rhythm. Choose daily, days of the week, monthly, yearly, "
            "or a step that divides an hour or a day evenly, such as “every 2 hours”."
        )
    )
