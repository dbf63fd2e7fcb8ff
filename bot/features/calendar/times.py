"""Days and times as a model passes them on: ISO 8601, or the owner's words."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.features.calendar import repeats
from bot.readers.calendar.events import DAY, Event, Span, local
from bot.scheduler.schedule import Once, ScheduleError
from bot.scheduler.times import days as time_days
from bot.scheduler.times import meaning, phrases
from bot.scheduler.times import zones as time_zones
from bot.scheduler.times.clocks import NAMES_A_CLOCK, clocks
from bot.scheduler.times.days import NAMES_A_DAY, Fields, Period
from config.errors import UserError

_LONGEST_SPAN = timedelta(days=370)
_USUAL_LENGTH = timedelta(hours=1)
_RECENT = timedelta(days=90)
_LONGEST_NIGHT = timedelta(hours=16)
EVENING = 18
_HOURS_OF = {
    "morning": (5, 12),
    "frueh": (5, 12),
    "afternoon": (12, EVENING),
    "evening": (EVENING, 24),
    "night": (EVENING, 24 + 5),
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?")
_SHIFT = re.compile(r"(.+) (?:(later|später)|earlier|früher)", re.IGNORECASE)
_FORMS = (
    'Give times like "friday 15:00", "3 March", 2026-03-03 or 2026-03-03T15:00, '
    "one as start and one as end."
)


def zone_in(text: str) -> ZoneInfo | None:
    """Return the zone that a time in words names, as "3pm Pacific time" does."""
    found = meaning.zones_in(_fields(text))
    if len(found) > 1:
        raise UserError(
            f"That zone may be {' or '.join(it.key for it in found)}. Give one as zone instead."
        )
    return found[0] if found else None


def span(start: str, end: str, now: datetime) -> Span:
    """Return the time to list. A day, a part of one or a period given as the end is included."""
    assert now.tzinfo
    first: date
    last: date
    if period := _period(start, now.date()):
        first, last = period
    else:
        named = _read(start or "today", _seen_from(start, now, now.date() - _RECENT), now.date())
        first, last = _part_of_day(start, named) or (named, _day_of(named))
    if period := _period(end, _day_of(first) if "month" in _fields(end) else now.date()):
        last = period.last
    elif end:
        named = _read_end(end, _seen_from(end, now, _day_of(first)), _day_of(first))
        last = part.end if (part := _part_of_day(end, named)) else named
    begins = local(first, now.tzinfo)
    ends = local(last if isinstance(last, datetime) else last + DAY, now.tzinfo)
    if not timedelta() < ends - begins <= _LONGEST_SPAN:
        raise UserError("end must be after start, by a year at most.")
    return Span(begins, ends)


class When(NamedTuple):
    span: Span
    """Of its first occurrence."""
    all_day: bool
    zone: ZoneInfo
    """The one whose clock a series follows."""
    rule: str


def of_new_event(start: str, end: str, repeat: str, zone: str, now: datetime) -> When:
    """Read the arguments of `create_event`. `now` is in the owner's zone. Raises UserError."""
    assert isinstance(now.tzinfo, ZoneInfo)
    given = time_zones.known(zone) if zone.strip() else zone_in(repeat)
    if zone.strip() and not given:
        raise UserError("zone must be a name such as America/New_York.")
    own_zone = zone_in(start) or given or now.tzinfo
    if "/" not in zone and _agree(own_zone, now):  # "CET" is many zones, the owner's among them.
        own_zone = now.tzinfo
    span, all_day = of_event(start, end, now.astimezone(given or now.tzinfo))
    span = Span(*(local(each.date() if all_day else each, own_zone) for each in span))
    rule = ""
    if repeat.strip():
        first, rule = repeats.read(repeat, span.start, all_day=all_day)
        if all_day and first.time() != time():  # Only the repeat names a time of day.
            span, all_day = of_event(first.isoformat(), "", first)
        span = Span(first, first + (span.end - span.start))
        rule = repeats.checked(rule, first, all_day=all_day)
    if all_day:
        span = Span(*(local(each.date(), now.tzinfo) for each in span))
    return When(span, all_day, own_zone, rule)


def _agree(zone: ZoneInfo, now: datetime) -> bool:
    """True if the clocks in `zone` show the owner's time in each week of the coming year."""
    weeks = (now + 7 * n * DAY for n in range(53))
    return all(at.astimezone(zone).utcoffset() == at.utcoffset() for at in weeks)


def of_event(start: str, end: str, now: datetime, old: Event | None = None) -> tuple[Span, bool]:
    """Return an event's times, and whether it is all-day. A move keeps whatever is not named."""
    zone = now.tzinfo
    assert zone
    if old and (step := _shift(start)):
        start = _iso(old.start + step, old.all_day)
    if old and (step := _shift(end)):
        end = _iso(old.end + step - DAY * old.all_day, old.all_day)
    was = (old.start.date() if old.all_day else old.start.astimezone(zone)) if old else None
    if _fields(start).get("period") == "weekend" and (period := _period(start, now.date())):
        start, end = str(period.first), end or ("" if old else str(period.last))
    first = was if was and not start else _read(start, now, was and _day_of(was))
    if not old and isinstance(first, datetime) and _fields(start).get("ahead") == "today":
        with suppress(ScheduleError):  # Said in the evening, "today at 8" is still to come.
            meant = phrases.parse_schedule(start, now)
            first = meant.at if isinstance(meant, Once) else first
    is_evening = isinstance(was, datetime) and was.hour >= EVENING
    if is_evening and isinstance(first, datetime) and first.hour < 12 and _is_bare_hour(start):
        first += DAY / 2  # A dinner that moves to "at 8".
    there = zone_in(start)  # "3pm Pacific time" to "4pm".
    first_day = _day_of(first.astimezone(there) if there and isinstance(first, datetime) else first)
    last = _read_end(end, now.astimezone(there or zone), first_day) if end else None
    if isinstance(was, datetime) and not isinstance(first, datetime) and type(last) is not date:
        first = datetime.combine(first, was.timetz())
    all_day = not isinstance(first, datetime)
    if last and isinstance(last, datetime) == all_day:
        raise UserError("Give start and end both with a time of day, or both without.")
    begins = local(first, zone)
    if isinstance(last, datetime):
        last = _after(begins, last, end)
    if last:
        ends = local(last + DAY if all_day else last, zone)
    elif all_day:
        ends = begins + (old.end - old.start if old else DAY)
    else:
        length = old.end - old.start if old and not old.all_day else _USUAL_LENGTH
        ends = (begins.astimezone(UTC) + length).astimezone(zone)
    if last and ends.timestamp() <= begins.timestamp():
        raise UserError("end must be after start.")
    return Span(begins, ends), all_day


def of_series(start: str, end: str, now: datetime, picked: Event) -> tuple[Span, bool]:
    """Like `of_event`, but a bare weekday is that of the picked occurrence's week."""
    fields = _fields(start)
    if fields.keys() & NAMES_A_DAY == {"weekday"} and fields.get("which", "this") == "this":
        monday = local(
            picked.start.date() - picked.start.weekday() * DAY, picked.start.tzinfo or UTC
        )
        now = max(now, monday)
    return of_event(start, end, now, picked)


def _shift(text: str) -> timedelta | None:
    """Return the step of "an hour later", which counts from the event and not from now."""
    if not (found := _SHIFT.fullmatch(text.strip())):
        return None
    origin = datetime(2001, 1, 1, tzinfo=UTC)
    fields = _fields(f"in {found[1]}") or _fields(f"{found[1]} later")
    if re.search("mon|year|jahr", found[1], re.IGNORECASE) or not fields:  # Their lengths vary.
        raise UserError(_FORMS)
    [reached] = _in_words(fields, origin, None, None)[:1] or [origin]
    if not (step := local(reached, UTC) - origin):
        raise UserError(_FORMS)
    return step if found[2] else -step


def _iso(when: datetime, all_day: bool) -> str:
    return (when.date() if all_day else when).isoformat()


def _is_bare_hour(text: str) -> bool:
    """True for "at 8", which may be in either half of the day."""
    fields = _fields(text)
    return "hour" in fields and not fields.keys() & {"minute", "zone"} and _is_open(fields)


def _is_open(fields: Fields) -> bool:
    """True if nothing says which half of the day the hour is in."""
    return clocks(dict(fields))[-1].is_open


def _after(begins: datetime, last: datetime, text: str) -> datetime:
    """Return the next time that the clock shows an end without a day: "22:00" to "1:00"."""
    fields = _fields(text)
    if "hour" not in fields or fields.keys() & NAMES_A_DAY:
        return last
    step = DAY / 2 if _is_open(fields) else DAY
    later = begins + (last - begins) % step
    return later if last > begins or later - begins <= _LONGEST_NIGHT else last


def _day_of(when: date) -> date:
    return when.date() if isinstance(when, datetime) else when


def _fields(text: str) -> Fields:
    try:
        return phrases.fields_of(text)
    except ScheduleError:
        return {}


def _period(text: str, today: date) -> Period | None:
    """Return the days of "this weekend", "next week" or "February"."""
    fields = _fields(text)
    if not fields or fields.keys() - {"period", "which_period", "month", "year", "which_year"}:
        return None
    return time_days.periods(fields, today - _RECENT * ("month" in fields))[0]


def _seen_from(text: str, now: datetime, earliest: date) -> datetime:
    """Return `now`, or `earliest` for a date that may have passed, since phrases look ahead."""
    assert now.tzinfo
    fields = _fields(text)
    is_date = fields.keys() & {"month", "slashed"} and not fields.keys() & {"which", "which_year"}
    return local(earliest, now.tzinfo) if is_date else now


def _part_of_day(text: str, at: date) -> Span | None:
    fields = _fields(text)
    hours = _HOURS_OF.get(fields.get("daypart", ""))
    if not hours or "hour" in fields or not isinstance(at, datetime):
        return None
    return Span(*(at.replace(hour=0, minute=0) + timedelta(hours=hour) for hour in hours))


def _read_end(text: str, now: datetime, first_day: date) -> date:
    """Read an end. In "Monday to Friday", said on a Thursday, Friday follows that Monday."""
    last = _read(text, now, first_day)
    is_weekday = _fields(text).keys() & NAMES_A_DAY == {"weekday"}
    return last + 7 * DAY if is_weekday and _day_of(last) < first_day else last


def _read(text: str, now: datetime, usual_day: date | None) -> date:
    """Read a time, or a date if it names no time of day. A time alone falls on `usual_day`."""
    assert now.tzinfo
    text = text.strip()
    if _ISO.fullmatch(text):
        try:
            exact = datetime.fromisoformat(text)
        except ValueError:
            raise UserError("That date or time does not exist.") from None
        if not 1900 < exact.year < 2200:
            raise UserError("The year must be between 1900 and 2200.")
        return local(exact, now.tzinfo) if ":" in text else exact.date()
    if text.lower() in ("now", "jetzt"):
        return now.replace(second=0, microsecond=0)
    try:
        found = _in_words(phrases.fields_of(text), now, usual_day, zone_in(text))
    except (ValueError, OverflowError, ScheduleError):
        found = []
    if len(found) != 1:
        raise UserError(" ".join([*(f"That may be {each.isoformat()}." for each in found), _FORMS]))
    return found[0]


def _in_words(
    fields: Fields, now: datetime, usual_day: date | None, zone: ZoneInfo | None
) -> list[date]:
    """Return the readings, among which the past counts too."""
    is_dated, is_timed = fields.keys() & NAMES_A_DAY, fields.keys() & NAMES_A_CLOCK
    if meaning.is_countdown(fields) or (is_timed and not is_dated and not usual_day):
        meant = (each for each in meaning.meanings(fields, now) if isinstance(each, Once))
        return [each.at.replace(second=0, microsecond=0) for each in meant]
    is_next = fields.get("which") == "next"  # An event keeps to the first one after today.
    fields.pop("zone", None)
    times = clocks(fields)[-1:] if is_timed else []
    days = time_days.days(fields, now.date()) if is_dated else [usual_day or now.date()]
    days = [] if fields else [*dict.fromkeys(days[:1] if is_next else days)]
    moments = (meaning.at(day, it, zone or now.tzinfo) for day in days for it, _open in times)
    return [each.astimezone(now.tzinfo) for each in moments] or days
