"""The agenda and free time, as a model reads them."""

from collections.abc import Sequence

from bot.calendar.agenda import Agenda
from bot.calendar.events import DAY, Event, Span
from bot.pipeline.wording import PAGE, as_outside

MOST_EVENTS = 100
_MOST_SLOTS = 40
_NOTES_IN_ALL = 4000


def events(agenda: Agenda, span: Span) -> str:
    listed = agenda.events[:MOST_EVENTS]
    lines, room = [], PAGE
    for event in listed:
        line = _line(event, agenda.clashes(event), _NOTES_IN_ALL // len(listed))
        if (room := room - len(line)) < 0:
            break
        lines.append(line)
    blocks = [f"Events {_times(span)} ({span.start.tzinfo}):"]
    if lines:
        blocks.append(as_outside("\n".join(lines)))
    else:
        blocks.append("None in what could be read." if agenda.gaps else "None.")
    if more := len(agenda.events) - len(lines):
        blocks.append(f"{more} more follow; ask for a shorter time.")
    return "\n".join([*blocks, *_gaps(agenda)])


def slots(agenda: Agenda, free: Sequence[Span], hours: str) -> str:
    lines = [_times(slot) for slot in free[:_MOST_SLOTS]] or ["None."]
    more = ["More follow."] if free[_MOST_SLOTS:] else []
    return "\n".join([f"Free{hours}:", *lines, *more, *_gaps(agenda)])


def _gaps(agenda: Agenda) -> list[str]:
    return [f"Incomplete, so call no time free. Tell the owner: {gap}" for gap in agenda.gaps]


def _times(span: Span) -> str:
    start, end = span
    until = f"-{end:%H:%M}" if end.date() == start.date() else f" to {end:%a %Y-%m-%d %H:%M}"
    return f"{start:%a %Y-%m-%d %H:%M}{until if end > start else ''}"


def _line(event: Event, clashes: Sequence[Event], room_for_notes: int) -> str:
    when = _times(Span(event.start, event.end))
    if event.all_day:
        last = event.end - DAY
        until = f" to {last:%a %Y-%m-%d}" if last > event.start else ""
        when = f"{event.start:%a %Y-%m-%d}{until} all day"
    notes = event.notes[:room_for_notes] + ("…" if event.notes[room_for_notes:] else "")
    facts = {
        "CONFLICT with": ", ".join(each.id for each in clashes[:3]),
        "at": event.place[:150],
        "organiser": event.organizer[:100],
        "attendees": ", ".join(event.guests)[:300],
        "notes": notes,
    }
    marks = {"repeats": event.occurrence, "read-only": not event.writable}
    parts = [
        f"[{event.id}] {when} {event.title[:200]}",
        *(mark for mark, applies in marks.items() if applies),
        *(f"{name} {value}" for name, value in facts.items() if value),
    ]
    return " ".join(" | ".join(parts).split())
