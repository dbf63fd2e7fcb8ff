"""Expanding a series with recurring-ical-events, through the hooks that the library offers."""

from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple, cast
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from bot.readers.calendar import expansion
from bot.readers.calendar.events import DAY, Span
from config import zones


def occurrences(parts: list[Any], span: Span, zone: ZoneInfo, usual_zone: str) -> list[Any]:
    """Return those within a day of `span`. Raises Unbounded.

    `zone` is the owner's, and `usual_zone` the calendar's X-WR-TIMEZONE, if it has one.
    """

    class Series(recurring_ical_events.Series):
        class RecurrenceRules(recurring_ical_events.Series.RecurrenceRules):
            def create_rule_with_start(self, rule: str) -> _Rule:
                first = cast("datetime", self.start)
                last = expansion.until(rule, self.original_start, zone)
                return _Rule(rule, first, last.replace(tzinfo=first.tzinfo))

    usual = zones.named(usual_zone) if usual_zone else None
    calendar = icalendar.Calendar({"X-WR-TIMEZONE": usual.key} if usual else {})
    calendar.subcomponents = parts
    events = recurring_ical_events.ComponentsWithName("VEVENT", _Adapter, Series)
    query = recurring_ical_events.of(calendar, components=[events])
    return list(query.between(span.start - DAY, span.end + DAY))


class _Rule(NamedTuple):
    """Takes the place of dateutil's rule in the library, to bound its work and mend its end."""

    text: str
    start: datetime
    until: datetime

    def between(self, after: datetime, before: datetime, inc: bool) -> Iterator[datetime]:
        zone = self.start.tzinfo
        first, after, before, until = (
            (each.astimezone(zone) if zone else each).replace(tzinfo=None)
            for each in (self.start, after, before, self.until)
        )
        slots = takewhile(
            lambda slot: slot <= min(before, until), expansion.slots(self.text, first)
        )
        return (slot.replace(tzinfo=zone) for slot in slots if slot >= after)


class _Adapter(recurring_ical_events.EventAdapter):
    @property
    def duration(self) -> Any:
        """It is added on the start's clock, which may change during a flight to another zone."""
        start, end = self.span
        there = getattr(start, "tzinfo", None)
        return (end.astimezone(there) if there else end) - start
