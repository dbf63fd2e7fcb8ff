"""Events in words: Markdown for the owner, and exact times for a model."""

from collections.abc import Sequence

from bot.readers.calendar.events import DAY, Event, Span
from config.i18n import _, day, moment
from guard.text import literal

_MOST_CLASHES = 3


def title(event: Event) -> str:
    return literal(event.title[:200]) or _("(no title)")


def when(event: Event) -> str:
    first, last = event.start.date(), event.end.date()
    if event.all_day:
        days = day(first) if last - DAY <= first else f"{day(first)} – {day(last - DAY)}"
        return f"{days}, {_('all day')}"
    if event.end == event.start:
        return moment(event.start)
    return moment(event.start) + (
        f"–{event.end:%H:%M}" if first == last else f" – {moment(event.end)}"
    )


def clash(others: Sequence[Event]) -> str:
    named = [f"{title(each)} ({each.start:%H:%M}–{each.end:%H:%M})" for each in others]
    events = ", ".join(named[:_MOST_CLASHES]) + (" …" if named[_MOST_CLASHES:] else "")
    return _("⚠️ Overlaps with {events}").format(events=events) if others else ""


def exact_span(span: Span) -> str:
    """Return `Tue 2027-01-12 17:00-18:00`, for a model."""
    start, end = span
    until = f"-{end:%H:%M}" if end.date() == start.date() else f" to {end:%a %Y-%m-%d %H:%M}"
    return f"{start:%a %Y-%m-%d %H:%M}{until if end > start else ''}"


def exact_times(event: Event) -> str:
    """Return when an event is, for a model."""
    if not event.all_day:
        return exact_span(Span(event.start, event.end))
    last = event.end - DAY
    until = f" to {last:%a %Y-%m-%d}" if last > event.start else ""
    return f"{event.start:%a %Y-%m-%d}{until} all day"
