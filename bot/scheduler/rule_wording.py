"""Recurrence rules in plain sentences."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Literal

from babel.dates import get_day_names, get_month_names
from babel.lists import format_list

from bot.scheduler import rrules
from bot.scheduler.rrules import END_OF_DAY, SHORTEST_MONTH, WEEKDAYS, WORKDAYS, Rule
from bot.scheduler.schedule import Recurring, end_of
from config.i18n import _, day, language, moment, ngettext, number
from guard.text import literal

_MOST_CLOCKS = 4
_MOST_UNEVEN_CLOCKS = 12


class _NoWordsError(ValueError):
    """Words would not be exact, so the rule itself is shown."""


def describe(schedule: Recurring) -> str:
    """Return `every 2 weeks on Tuesday at 09:00, until Tue 1 Jun 2027`, or the like."""
    by_days: dict[str, list[Rule]] = {}
    for rule in schedule.rrules:
        by_days.setdefault(str(_without(rule, "BYHOUR", "BYMINUTE")), []).append(rule)
    text = _listed(_rhythm(*alike) for alike in by_days.values())
    if schedule.zone:
        text += f" ({literal(schedule.zone.key)})"
    if not (end := end_of(schedule)):
        return text
    rule, *others = schedule.rrules
    count = 0 if others or "UNTIL" in rule.parts else int(rule.parts["COUNT"])
    is_timed = end.time() != END_OF_DAY and len(_clocks(rule)) != 1
    return _with_end(text, count, moment(end) if is_timed else day(_last_day(rule, end)))


def of_event(rrule: str, start: datetime) -> str:
    """Return an event's RRULE in words, without its time of day. `start` is in the zone to show."""
    with suppress(ValueError, OverflowError):
        parts = rrules.parts_of(rrule)
        rule = Rule.of(start.replace(tzinfo=None), parts)
        if rule.is_supported:
            has_times = rule.step or parts.keys() & {"BYHOUR", "BYMINUTE"}
            text = _listed(map(_timed if has_times else _days, rule.halves()))
            until = rrules.until_of(parts["UNTIL"], start.tzinfo) if "UNTIL" in parts else None
            last = day(_last_day(rule, until)) if until else ""
            return _with_end(text, int(parts.get("COUNT", 0)), last)
    return _as_written(rrule)


def _with_end(text: str, count: int, until: str) -> str:
    times = ngettext("once", "{count} times", count).format(count=number(count)) if count else ""
    return ", ".join(filter(None, (text, times, until and _("until {day}").format(day=until))))


def _last_day(rule: Rule, until: datetime) -> date:
    """Return the day of `until`, or the one before if it ends earlier than the rule's time."""
    too_early = 60 * until.hour + until.minute < min(_clocks(rule), default=0)
    return until.date() - timedelta(days=too_early)


def _as_written(rrule: str) -> str:
    return _("by the rule {rule}").format(rule=literal(rrule[:200]))


def _rhythm(rule: Rule, *at_other_times: Rule) -> str:
    try:
        text = _timed(rule, *at_other_times)
    except _NoWordsError:
        return _listed(_as_written(str(each)) for each in (rule, *at_other_times))
    return _or_last_day(text) if rule.has_short_month else text


def _or_last_day(text: str) -> str:
    return _("{rule} (in a shorter month on its last day)").format(rule=text)


def _timed(rule: Rule, *at_other_times: Rule) -> str:
    """Return the rule's days and times of day."""
    clocks = sorted({clock for each in (rule, *at_other_times) for clock in _clocks(each)})
    rule = _unpicked(rule)
    daily = Rule(rule.start, {**rule.parts, "FREQ": "DAILY", "INTERVAL": "1"})
    days = _days(daily if rule.step else rule)
    if not clocks:
        own_minute = rule.parts["FREQ"] == "HOURLY"
        if not rule.step or "BYHOUR" in rule.parts or len(rule.listed("BYMINUTE")) > own_minute:
            raise _NoWordsError
        times = _every(rule.step)
    elif not (times := _run(clocks)):
        return _("{days} at {time}").format(days=days, time=_each(clocks))
    return times if days == _every_nth("DAILY") else f"{days}, {times}"


def _clocks(rule: Rule) -> list[int]:
    """Return its times as minutes of the day. Nothing if they differ from day to day."""
    hours, minutes = rule.numbers("BYHOUR") or range(24), rule.numbers("BYMINUTE") or range(60)
    clocks = [60 * hour + minute for hour in hours for minute in minutes]
    if rule.parts["FREQ"] == "DAILY" and (picks := rule.numbers("BYSETPOS")):
        return sorted({clocks[it - (it > 0)] for it in picks if abs(it) <= len(clocks)})
    if not (step := rule.step):
        return clocks
    if rrules.MINUTES_A_DAY % step:
        return []
    unit, first = step // rule.interval, 60 * rule.start.hour + rule.start.minute
    return [each for each in clocks if (each // unit - first // unit) % rule.interval == 0]


def _run(clocks: Sequence[int]) -> str:
    """Return evenly spaced times as `every 15 minutes`, or "" if a list says it better."""
    gaps = {later - earlier for earlier, later in pairwise(clocks)}
    if len(gaps) != 1:
        return ""
    (gap,) = gaps
    are_few = len(clocks) <= _MOST_CLOCKS
    if gap * len(clocks) == rrules.MINUTES_A_DAY and not (are_few and clocks[0]):
        return _every(gap)
    if are_few:
        return ""
    first, last = _clock(clocks[0]), _clock(clocks[-1])
    return _("{every} from {first} to {last}").format(every=_every(gap), first=first, last=last)


def _each(clocks: Sequence[int]) -> str:
    hours, minutes = sorted({it // 60 for it in clocks}), sorted({it % 60 for it in clocks})
    if len(clocks) <= _MOST_UNEVEN_CLOCKS or len(clocks) < len(hours) * len(minutes):
        return _listed(map(_clock, clocks))
    past = _listed(f":{minute:02}" for minute in minutes)
    if len(hours) == 24:
        return _("{minutes} of every hour").format(minutes=past)
    return _("{minutes} of the hours {hours}").format(minutes=past, hours=_listed(map(str, hours)))


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _every(minutes: int) -> str:
    if minutes % 60:
        return ngettext("every minute", "every {count} minutes", minutes).format(count=minutes)
    return ngettext("every hour", "every {count} hours", minutes // 60).format(count=minutes // 60)


def _unpicked(rule: Rule) -> Rule:
    """Return the rule with a BYSETPOS that counts days, not times of day."""
    positions, clocks = rule.numbers("BYSETPOS"), _clocks(rule)
    if rule.parts["FREQ"] == "DAILY":
        return _without(rule, "BYSETPOS")
    if not positions or len(clocks) == 1:
        return rule
    picked = [divmod(each - (each > 0), len(clocks)) for each in positions]
    days, times = {nth for nth, _at in picked}, {clocks[at] for _nth, at in picked}
    if len(picked) < len(days) * len(times) or len(times) < len(clocks):
        raise _NoWordsError
    counted = ",".join(str(nth + (nth >= 0)) for nth in days)
    return _without(rule, BYSETPOS=counted)


def _without(rule: Rule, *names: str, **parts: str) -> Rule:
    kept = {name: value for name, value in rule.parts.items() if name not in names}
    return Rule(rule.start, kept | parts)


def _days(rule: Rule) -> str:
    frequency, count, months = rule.parts["FREQ"], rule.interval, rule.numbers("BYMONTH")
    every = _every_nth(frequency, count)
    monthdays, weekdays = rule.numbers("BYMONTHDAY"), rule.listed("BYDAY")
    if "BYSETPOS" in rule.parts and monthdays and not weekdays:
        # How calendars write "the 30th, or a shorter month's last day".
        is_late = monthdays == [*range(SHORTEST_MONTH, monthdays[-1] + 1)]
        if not (is_late and rule.parts["BYSETPOS"] == "-1" and _picks_in_a_month(rule)):
            raise _NoWordsError
        return _or_last_day(_days(_without(rule, "BYSETPOS", BYMONTHDAY=str(monthdays[-1]))))
    if rule.parts.keys() & {"BYWEEKNO", "BYYEARDAY"}:
        raise _NoWordsError
    if not (which := _days_of_month(rule)):
        if weekdays and count == 1:
            every = _every_weekday(weekdays)
        elif weekdays:
            every = _("{every} on {days}").format(every=every, days=_weekday_names(weekdays))
        return _in_months(every, months)
    is_date = len(months) == len(monthdays) == 1 and monthdays[0] > 0
    if is_date and (count == 1 or frequency == "YEARLY"):
        dated = _("{number} {month}").format(number=monthdays[0], month=_month_names(months))
        text = _("{every} on {days}").format(every=_every_nth("YEARLY", count), days=dated)
    elif count == 1 and not months and (frequency != "YEARLY" or monthdays):
        text = _("on {days} of every month").format(days=which)
    elif count == 1 and months:
        text = _("on {days} of {months}").format(days=which, months=_month_names(months))
    elif frequency == "YEARLY" and monthdays and not months:
        raise _NoWordsError
    else:
        text = _in_months(_("{every} on {days}").format(every=every, days=which), months)
    if monthdays and weekdays:
        names = _listed(map(_nth_weekday, weekdays), "or")
        return _("{days} (if that falls on {weekday})").format(days=text, weekday=names)
    return text


def _picks_in_a_month(rule: Rule) -> bool:
    frequency = rule.parts["FREQ"]
    return frequency == "MONTHLY" or (frequency == "YEARLY" and len(rule.listed("BYMONTH")) == 1)


def _days_of_month(rule: Rule) -> str:
    """Return `day 3` or `the last Friday`, or "" if the rule names only days of the week."""
    monthdays, weekdays = rule.numbers("BYMONTHDAY"), rule.listed("BYDAY")
    if positions := rule.numbers("BYSETPOS"):
        if monthdays or not (_picks_in_a_month(rule) and set(weekdays) <= set(WEEKDAYS)):
            raise _NoWordsError
        kinds = {WEEKDAYS: _("day"), WORKDAYS: _("weekday"), WEEKDAYS[5:]: _("weekend day")}
        ordered = tuple(each for each in WEEKDAYS if each in weekdays)
        kind = kinds.get(ordered) or _listed(map(_weekday_name, ordered), "or")
        return _listed(_nth(each, kind) for each in sorted(positions, key=lambda it: it < 0))
    if monthdays:
        from_end = [_nth(each, _("day")) for each in monthdays if each < 0]
        numbered = [_("day {number}").format(number=each) for each in monthdays if each > 0]
        return _listed([*numbered, *from_end])
    return "" if set(weekdays) <= set(WEEKDAYS) else _listed(map(_nth_weekday, weekdays))


def _nth_weekday(weekday: str) -> str:
    name = _weekday_name(weekday[-2:])
    return _nth(int(weekday[:-2]), name) if weekday[:-2] else name


def _nth(position: int, kind: str) -> str:
    words = {
        1: _("the first {day}"),
        2: _("the second {day}"),
        3: _("the third {day}"),
        4: _("the fourth {day}"),
        5: _("the fifth {day}"),
        -1: _("the last {day}"),
        -2: _("the second-to-last {day}"),
        -3: _("the third-to-last {day}"),
    }
    other = _("{day} no. {number}") if position > 0 else _("{day} no. {number} from the end")
    return words.get(position, other).format(day=kind, number=abs(position))


def _every_nth(frequency: str, count: int = 1) -> str:
    return {
        "DAILY": ngettext("every day", "every {count} days", count),
        "WEEKLY": ngettext("every week", "every {count} weeks", count),
        "MONTHLY": ngettext("every month", "every {count} months", count),
        "YEARLY": ngettext("every year", "every {count} years", count),
    }[frequency].format(count=count)


def _every_weekday(weekdays: Sequence[str]) -> str:
    if len(weekdays) == len(WEEKDAYS):
        return _every_nth("DAILY")
    if set(weekdays) == set(WORKDAYS):
        return _("every weekday")
    return _("every {days}").format(days=_weekday_names(weekdays))


def _weekday_names(weekdays: Sequence[str]) -> str:
    if len(weekdays) == 1:
        return _weekday_name(weekdays[0])
    names = get_day_names("abbreviated", locale=language())
    return _listed(names[index] for index in sorted(map(WEEKDAYS.index, weekdays)))


def _weekday_name(weekday: str) -> str:
    return str(get_day_names("wide", locale=language())[WEEKDAYS.index(weekday)])


def _in_months(text: str, months: Sequence[int]) -> str:
    if not months:
        return text
    return _("{days} in {months}").format(days=text, months=_month_names(months))


def _month_names(months: Sequence[int]) -> str:
    names = get_month_names("wide", locale=language())
    return _listed(names[month] for month in months)


def _listed(items: Iterable[str], style: Literal["standard", "or"] = "standard") -> str:
    return format_list(list(items), style, locale=language())
