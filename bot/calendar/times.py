"""Days and times as a model passes them on: ISO 8601, or the owner's words."""

import re
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.agenda import phrases
from bot.agenda.schedule import Once, ScheduleError
from bot.calendar.events import DAY, Event, Span, local
from config.errors import Problem

_LONGEST_SPAN = timedelta(days=370)
_USUAL_LENGTH = timedelta(hours=1)
_WEEKS = {"last week": -1, "this week": 0, "next week": 1}
_WEEKS |= {"letzte woche": -1, "diese woche": 0, "nächste woche": 1}
_DAYS_BACK = {"yesterday": 1, "gestern": 1, "vorgestern": 2}
_NAMES_A_DAY = {"ahead", "weekday", "day", "slashed", "spans"}


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name.strip())
    except (KeyError, ValueError, OSError):
        raise Problem("zone must be a name such as America/New_York.") from None


def span(start: str, end: str, now: datetime) -> Span:
    """A day given as the end is included."""
    assert now.tzinfo
    monday = now.date() - now.weekday() * DAY
    if (weeks := _WEEKS.get(start.strip().lower())) is None:
        first = _read(start or "today", now, now.date())
        last: date = _day_of(first)
    else:
        first = monday + 7 * weeks * DAY
        last = first + 6 * DAY
    if (weeks := _WEEKS.get(end.strip().lower())) is not None:
        last = monday + (7 * weeks + 6) * DAY
    elif end:
        last = _read_end(end, now, _day_of(first))
    begins = local(first, now.tzinfo)
    ends = local(last if isinstance(last, datetime) else last + DAY, now.tzinfo)
    if not timedelta() < ends - begins <= _LONGEST_SPAN:
        raise Problem("end must be after start, by a year at most.")
    return Span(begins, ends)


def of_event(start: str, end: str, now: datetime, old: Event | None = None) -> tuple[Span, bool]:
    """An event's times, and whether it is all-day. A move keeps whatever is not named."""
    zone = now.tzinfo
    assert zone
    was = (old.start.date() if old.all_day else old.start.astimezone(zone)) if old else None
    first = was if was and not start else _read(start, now, was and _day_of(was))
    last = _read_end(end, now, _day_of(first)) if end else None
    if isinstance(was, datetime) and not isinstance(first, datetime) and type(last) is not date:
        first = datetime.combine(first, was.timetz())
    all_day = not isinstance(first, datetime)
    if last and isinstance(last, datetime) == all_day:
        raise Problem("Give start and end both with a time of day, or both without.")
    begins = local(first, zone)
    if last:
        ends = local(last + DAY if all_day else last, zone)
    elif all_day:
        ends = begins + (old.end - old.start if old else DAY)
    else:
        length = old.end - old.start if old and not old.all_day else _USUAL_LENGTH
        ends = (begins.astimezone(UTC) + length).astimezone(zone)
    if last and ends.timestamp() <= begins.timestamp():
        raise Problem("end must be after start.")
    return Span(begins, ends), all_day


def _day_of(when: date) -> date:
    return when.date() if isinstance(when, datetime) else when


def _read_end(text: str, now: datetime, first_day: date) -> date:
    """In "Monday to Friday", said on a Thursday, Friday is the one after that Monday."""
    last = _read(text, now, first_day)
    is_weekday = "weekday" in phrases._read(phrases._plain_words(text)).fields
    return last + 7 * DAY if is_weekday and _day_of(last) < first_day else last


def _read(text: str, now: datetime, usual_day: date | None) -> date:
    """A date if `text` names no time of day. A time alone falls on `usual_day`."""
    assert now.tzinfo
    text = text.strip()
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?", text):
        try:
            exact = datetime.fromisoformat(text)
        except ValueError:
            raise Problem("That date or time does not exist.") from None
        if not 1900 < exact.year < 2200:
            raise Problem("The year must be between 1900 and 2200.")
        return local(exact, now.tzinfo) if ":" in text else exact.date()
    if text.lower() in ("now", "jetzt"):
        return now.replace(second=0, microsecond=0)
    if back := _DAYS_BACK.get(text.lower()):
        return now.date() - back * DAY
    phrase = phrases._read(phrases._plain_words(text))
    midnight = local(now.date(), now.tzinfo)
    if usual_day and not phrase.fields.keys() & _NAMES_A_DAY:
        now = midnight = local(usual_day, now.tzinfo)
    for since in (now, midnight):  # Unlike a reminder, an event may lie earlier today.
        try:
            schedule = phrases.parse_schedule(text, since)
        except ScheduleError:
            continue
        if isinstance(schedule, Once):
            timed = phrase.fields.keys() & {"hour", "daypart"} or phrases._is_countdown(phrase)
            at = local(schedule.at, midnight.tzinfo or UTC).replace(second=0, microsecond=0)
            return at if timed else at.date()
    raise Problem('Give times like "friday 15:00", "3 March", 2026-03-03 or 2026-03-03T15:00.')
