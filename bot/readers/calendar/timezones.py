"""The time zones of one calendar file.

icalendar keeps the first definition of each name for the whole process, though Outlook calls
every custom zone the same. So it is never asked for a zone, and never given one.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from io import StringIO
from itertools import islice, takewhile

from dateutil.tz import tzical

from bot.readers.calendar import expansion
from bot.readers.calendar.text_blocks import separate, value_in
from bot.scheduler.times import zones as time_zones
from config import zones

_YEARS = range(1970, 2100)
_MOST_CHANGES = 2000


class Zones:
    def __init__(self, definitions: Iterable[str]) -> None:
        self._definitions = {_key(_name_in(each)): each for each in definitions}

    def get(self, name: str) -> tzinfo | None:
        """Return the zone that a TZID stands for in this file."""
        return _zone(name, self._definitions.get(_key(name), ""))


@lru_cache(maxsize=256)  # On a CalDAV server, each event has a copy of its zone's definition.
def _zone(name: str, definition: str) -> tzinfo | None:
    # Exports often define a well-known zone for only some years.
    if "/" in name and (known := zones.iana(name)):
        return known
    with suppress(ValueError, OverflowError, expansion.Unbounded):
        return _defined(definition)
    return time_zones.known(name) or zones.guessed(name)


def _defined(definition: str) -> tzinfo:
    """Return the zone of a VTIMEZONE. Raises ValueError if that is missing or damaged."""
    lines = ["BEGIN:VTIMEZONE", f"TZID:{_name_in(definition)}"]
    for period in separate(definition)[1]:
        first, *_others, last = period.split("\n")
        offsets = {name: value_in(period, name) for name in ("TZOFFSETFROM", "TZOFFSETTO")}
        before, _after = (datetime.strptime(each, "%z") for each in offsets.values())
        changes = list(islice(_changes(period, before), _MOST_CHANGES))
        if len(lines) + len(changes) > _MOST_CHANGES:
            raise ValueError
        lines += [first, *(f"{name}:{offset}" for name, offset in offsets.items())]
        lines += [f"{'RDATE' if n else 'DTSTART'}:{at.isoformat()}" for n, at in enumerate(changes)]
        lines.append(last)
    zone: tzinfo = tzical(StringIO("\n".join([*lines, "END:VTIMEZONE"]))).get()
    return zone


def _changes(period: str, before: datetime) -> Iterator[datetime]:
    """Yield the local times at which summer or standard time begins."""
    first = _local(value_in(period, "DTSTART"))
    yield first
    for listed in re.findall(r"\nRDATE[^:\n]*:(.*)", period, re.IGNORECASE):
        yield from map(_local, listed.split(","))
    if rule := value_in(period, "RRULE"):
        until = expansion.until(rule, first, before.tzinfo or UTC)
        if first.year < _YEARS.start and until.year >= _YEARS.stop:  # Outlook begins in 1601.
            first = first.replace(year=_YEARS.start)
        slots = expansion.slots(rule, first)
        yield from takewhile(lambda at: at <= until and at.year < _YEARS.stop, slots)


def _local(value: str) -> datetime:
    return datetime.fromisoformat(value.upper()).replace(tzinfo=None)


def _name_in(definition: str) -> str:
    return re.sub(r"\\(.)", r"\1", value_in(definition, "TZID")).strip('"')


def _key(name: str) -> str:
    """Normalise a name, which programs spell differently where they define and use it."""
    return re.sub(r'[\\"\s_]', "", name).strip(":").casefold()
