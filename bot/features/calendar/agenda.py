"""All calendars as one: what is on, what clashes and what is free."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bot.features.calendar.protocols import Source
from bot.features.calendar.sources import connected
from bot.features.calendar.transport import unintelligible
from bot.readers.calendar.events import DAY, Event, EventList, Span
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.settings import Hours
from guard.credentials import CredentialRefused

log = logging.getLogger(__name__)


@dataclass
class Agenda(EventList):
    answered: list[str] = field(default_factory=list)
    signed_out: list[str] = field(default_factory=list)

    def clashes(self, event: Event) -> list[Event]:
        return [other for other in self.events if other is not event and event.clashes_with(other)]

    def require_an_answer(self) -> None:
        if not self.answered:
            why = " ".join(self.gaps)
            raise CredentialRefused(self.signed_out[0], why) if self.signed_out else UserError(why)


async def read(sources: Sequence[Source], span: Span) -> Agenda:
    agenda = Agenda()
    results = await asyncio.gather(*(_read_one(source, span) for source in sources))
    for source, result in zip(sources, results, strict=True):
        if isinstance(result, EventList):
            # One calendar may be connected twice, as an account and as a feed.
            seen = {(each.title, each.start, each.end) for each in agenda.events}
            agenda.events += (e for e in result.events if (e.title, e.start, e.end) not in seen)
            agenda.gaps += (f"{source.name}: {gap}" for gap in result.gaps)
            agenda.answered.append(source.key)
        else:
            gap = _("{source} could not be read. {why}")
            agenda.gaps.append(gap.format(source=source.name, why=result))
            if isinstance(result, CredentialRefused):
                agenda.signed_out.append(source.key)
    agenda.events.sort(key=lambda event: (event.start, not event.all_day, event.end, event.title))
    return agenda


async def read_connected(core: Core, span: Span) -> Agenda:
    """Read all of the owner's calendars. Raises UserError if none answers."""
    async with connected(core.settings, core.home) as calendars:
        agenda = await read(calendars, span)
    agenda.require_an_answer()
    return agenda


async def _read_one(source: Source, span: Span) -> EventList | UserError:
    try:
        return await source.events(span)
    except UserError as problem:
        return problem
    except (ValueError, LookupError, TypeError) as error:
        log.warning("%s gave an unreadable answer: %s", source.key, type(error).__name__)
        return unintelligible()


def free(agenda: Agenda, span: Span, hours: Hours | None, length: timedelta) -> Iterator[Span]:
    busy = [event for event in agenda.events if event.busy and event.end > event.start]
    for start, end in _windows(span, hours):
        for event in busy:
            if event.start < end and event.end > start:
                if event.start - start >= length:
                    yield Span(start, event.start)
                start = event.end
        if end - start >= length:
            yield Span(start, end)


def _windows(span: Span, hours: Hours | None) -> Iterator[Span]:
    """Yield the working hours within `span`. Weekends count only if it has no other days."""
    if not hours:
        yield span
        return
    count = ((span.end - timedelta.resolution).date() - span.start.date()).days + 1
    days = [span.start.date() + number * DAY for number in range(count)]
    for day in [day for day in days if day.weekday() < 5] or days:
        start, end = (datetime.combine(day, each, span.start.tzinfo) for each in hours)
        yield Span(max(start, span.start), min(end if end > start else end + DAY, span.end))
