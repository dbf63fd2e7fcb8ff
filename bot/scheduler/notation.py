"""Repeats that are written as a cron expression or as an RRULE, rather than in words."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from bot.scheduler import schedule
from bot.scheduler.rrules import WEEKDAYS, WORKDAYS, Rule, keeps_to_the_clock
from bot.scheduler.schedule import LONG_AGO, Recurring, ScheduleError, not_a_rule
from config import zones
from config.i18n import _
from guard.text import literal

_DEFAULT_TIME = time(9)
_MOST_LINES = 8
_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_FIELD = rf"(?:[\d*,/#lw-]|{_NAMES})+"
_CRON = rf"[\d*,/-]+\s+[\d*,/-]+\s+[\d*,/lw-]+\s+{_FIELD}\s+{_FIELD}"
_RRULE = r"(?:DTSTART\S+\s+)?(?:RRULE:)?(?:[A-Z]+=[^\s;]+;\s?)*FREQ=(?:;\s(?=[A-Z]+=)|\S)+"
_LEADING = re.compile(rf"\s*[`\"“„']?({_CRON}|{_RRULE})(?<![`\"”“'])[`\"”“']?(?:\s+|$)", re.I)
_CRON_LIKE = re.compile(r"[\d*,/-]+\s+[\d*,/-]+\s.*\*.*|\*.*|@\w+")
_DTSTART = re.compile(
    r"DTSTART(?:;VALUE=DATE)?(?:;TZID=([^:]+))?[:=]([\d-]+(?:T[\d:]+Z?)?);?", re.I
)


def read(
    text: str, now: datetime, *, first: datetime | None = None, usual: datetime | None = None
) -> Recurring | None:
    """Return the schedule if `text` is cron or an RRULE, else None. Raises ScheduleError.

    All times are in the owner's zone. An RRULE without a DTSTART begins at `first`, or else with
    its next time; `usual` lends it the day and the time of day that it leaves open.
    """
    text = text.strip()
    if "FREQ=" in text.upper():
        return _from_rrule(text, now, first, usual)
    if re.fullmatch(_CRON, text, re.I) or _CRON_LIKE.fullmatch(text):
        return from_cron(text)
    return None


def split(text: str) -> tuple[str, str] | None:
    """Return the cron expression or RRULE that `text` begins with, and what follows it."""
    match = _LEADING.match(text)
    return (match[1], text[match.end() :]) if match else None


def from_cron(cron: str) -> Recurring:
    """Read five cron fields. Raises ScheduleError if invalid, or due never or too often."""
    advice = _(
        "“{cron}” is not a schedule that ever occurs. Give five cron fields "
        "(minute, hour, day, month, weekday), such as “0 9 * * 1-5”."
    )
    unusable = ScheduleError(advice.format(cron=literal(" ".join(cron.split())[:120])))
    if len(cron.split()) != 5:
        raise unusable
    try:
        fields = CronSim(cron, LONG_AGO)
        next(fields)
    except (CronSimError, StopIteration, ValueError):
        raise unusable from None
    shared = f"BYHOUR={_listed(fields.hours)};BYMINUTE={_listed(fields.minutes)}"
    if len(fields.months) < 12:
        shared += f";BYMONTH={_listed(fields.months)}"
    return schedule.repeating(LONG_AGO, "\n".join(f"{days};{shared}" for days in _days(fields)))


def _days(fields: CronSim) -> Iterator[str]:
    """Yield rules that together give the days of a cron expression."""
    weekdays = [*dict.fromkeys(map(_weekday, sorted(fields.weekdays, key=str)))]
    any_weekday, any_day = set(WEEKDAYS) <= set(weekdays), set(range(1, 32)) <= fields.days
    if (any_day and any_weekday) or (not fields.day_and and (any_day or any_weekday)):
        yield "FREQ=DAILY"
        return
    if any_day or not fields.day_and:
        yield f"FREQ={'WEEKLY' if set(weekdays) <= set(WEEKDAYS) else 'MONTHLY'};{_on(weekdays)}"
    if any_day:
        return
    both = fields.day_and and not any_weekday
    if days := {-1 if day == CronSim.LAST else day for day in fields.days - {CronSim.LAST_WEEKDAY}}:
        # The 31st of "*/2" is no monthly date, so a short month's last day must not stand in.
        frequency = "DAILY" if "/" in fields.parts[3] and not both else "MONTHLY"
        yield f"FREQ={frequency};BYMONTHDAY={_listed(days)};{_on(weekdays) if both else ''}"
    if CronSim.LAST_WEEKDAY in fields.days and both:
        for late, names in (("-1", WORKDAYS), ("-2,-3", ("FR",))):
            if fitting := [each for each in weekdays if each.endswith(names)]:
                yield f"FREQ=MONTHLY;BYMONTHDAY={late};{_on(fitting)}"
    elif CronSim.LAST_WEEKDAY in fields.days:
        last_days_times = range(-min(len(fields.hours) * len(fields.minutes), 366), 0)
        yield f"FREQ=MONTHLY;{_on(WORKDAYS)};BYSETPOS={_listed(last_days_times)}"


def _weekday(field: int | tuple[int, int]) -> str:
    number, nth = field if isinstance(field, tuple) else (field, 0)
    return f"{-1 if nth == CronSim.LAST else nth or ''}{WEEKDAYS[number % 7 - 1]}"


def _on(weekdays: Iterable[str]) -> str:
    return f"BYDAY={','.join(weekdays)}"


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, sorted(numbers)))


def _from_rrule(
    text: str, now: datetime, first: datetime | None, usual: datetime | None
) -> Recurring:
    assert now.tzinfo
    start, zone = None, None
    if named := _DTSTART.search(text):
        start, zone = _start_and_zone(named)
    lines = [line for line in re.split("(?i)RRULE:", _DTSTART.sub("", text)) if line.strip()]
    if not 0 < len(lines) <= _MOST_LINES:
        raise not_a_rule(text)
    wall = schedule.on_the_wall(first or now, zone or now.tzinfo).replace(second=0, microsecond=0)
    seen_from = (first or usual or datetime.combine(wall, _DEFAULT_TIME)).replace(tzinfo=None)
    if "BYHOUR" in text.upper():
        seen_from = seen_from.replace(minute=0)
    elif not first and _counts_from_now(schedule.checked(wall, lines[0], None)):
        seen_from = wall
    rules = [schedule.checked(start or seen_from, line, zone or now.tzinfo) for line in lines]
    if not start:
        since = wall if first else wall + timedelta(minutes=1)
        start = wall if first and rules[0].step else min(_first_time(it, since) for it in rules)
    found = schedule.repeating(start, "\n".join(map(str, rules)), zone)
    if not schedule.next_after(found, now, now.tzinfo):
        raise ScheduleError(_("That repeat is already over. Give it a later end."))
    return found


def _start_and_zone(named: re.Match[str]) -> tuple[datetime, ZoneInfo | None]:
    label, stamp = named[1], named[2].upper()
    zone = zones.named(label.strip('"')) if label else ZoneInfo("UTC") if "Z" in stamp else None
    try:
        start = datetime.fromisoformat(stamp).replace(tzinfo=None)
    except ValueError:
        raise not_a_rule(named[0]) from None
    if label and not zone:
        raise not_a_rule(named[0])
    return start if "T" in stamp else datetime.combine(start, _DEFAULT_TIME), zone


def _counts_from_now(rule: Rule) -> bool:
    """True for "every 90 minutes". "Every 15 minutes" and "every 2 hours" keep to the clock."""
    return bool(rule.step and "BYHOUR" not in rule.parts and not keeps_to_the_clock(rule.step))


def _first_time(rule: Rule, since: datetime) -> datetime:
    """Return where a rule without a start begins, since INTERVAL and COUNT count from there."""
    midnight = datetime.combine(since, time())
    if rule.step and _counts_from_now(rule):
        return since + timedelta(minutes=rule.step - 1)
    if rule.step:
        hour = min(rule.numbers("BYHOUR"), default=0)
        fitting = Rule(midnight.replace(hour=hour), rule.parts)
    else:
        fitting = Rule(midnight, {**rule.parts, "INTERVAL": "1"})
    return next(fitting.times(since), since) if fitting.occurs() else since
