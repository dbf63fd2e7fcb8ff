"""When a new event takes place, from the arguments of `create_event`."""

from datetime import datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.features.calendar import repeats, times
from bot.readers.calendar.events import DAY, Span, local
from bot.scheduler.times import zones as time_zones
from config.errors import UserError


class When(NamedTuple):
    span: Span
    """Of its first occurrence."""
    all_day: bool
    zone: ZoneInfo
    """The one whose clock a series follows."""
    rule: str


def read(start: str, end: str, repeat: str, zone: str, now: datetime) -> When:
    """`now` is in the owner's zone. Raises UserError."""
    assert isinstance(now.tzinfo, ZoneInfo)
    given = time_zones.known(zone) if zone.strip() else times.zone_in(repeat)
    if zone.strip() and not given:
        raise UserError("zone must be a name such as America/New_York.")
    own_zone = times.zone_in(start) or given or now.tzinfo
    if "/" not in zone and _agree(own_zone, now):  # "CET" is many zones, the owner's among them.
        own_zone = now.tzinfo
    span, all_day = times.of_event(start, end, now.astimezone(given or now.tzinfo))
    span = Span(*(local(each.date() if all_day else each, own_zone) for each in span))
    rule = ""
    if repeat.strip():
        first, rule = repeats.read(repeat, span.start, all_day=all_day)
        if all_day and first.time() != time():  # Only the repeat names a time of day.
            span, all_day = times.of_event(first.isoformat(), "", first)
        span = Span(first, first + (span.end - span.start))
        rule = repeats.checked(rule, first, all_day=all_day)
    if all_day:
        span = Span(*(local(each.date(), now.tzinfo) for each in span))
    return When(span, all_day, own_zone, rule)


def _agree(zone: ZoneInfo, now: datetime) -> bool:
    """True if the clocks in `zone` show the owner's time in each week of the coming year."""
    weeks = (now + 7 * n * DAY for n in range(53))
    return all(at.astimezone(zone).utcoffset() == at.utcoffset() for at in weeks)
