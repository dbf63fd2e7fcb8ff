"""From a wish to a write: what would change, whom it reaches, and how to tell the owner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.calendar import agenda, sources, wording
from bot.calendar.events import Editable, Event, Source, Span, Stored, local
from config.errors import Problem
from config.i18n import _, moment
from config.settings import Settings
from guard import secrets, sensitive
from guard.text import literal, verbatim
from guard.writes.calendar import ChangeOwnEvent, ChangeSharedEvent, Wish


@dataclass(frozen=True)
class Plan:
    wish: Wish
    old: Event | None
    new: Event
    warnings: Sequence[str]
    stored: Stored
    before: str = ""
    after: str = ""

    @property
    def guests(self) -> tuple[str, ...]:
        everyone = (self.new.organizer, *self.stored.guests, *self.wish.invite)
        return tuple(dict.fromkeys(filter(None, everyone)))

    @property
    def question(self) -> str:
        verbs = _("Add {event}?"), _("Change {event}?"), _("Cancel {event}?")
        return self._headline(*verbs)

    @property
    def announcement(self) -> str:
        verbs = _("Added {event}"), _("Changed {event}"), _("Cancelled {event}")
        return f"{self._headline(*verbs)}\n{self.details}"

    @property
    def details(self) -> str:
        """For the owner's own events: when it is, and whatever changes."""
        notes = [verbatim(self.wish.notes)] if self.wish.notes else []
        return "\n".join([*self._facts(), *notes, *self.warnings])

    def write(self) -> ChangeOwnEvent:
        return ChangeOwnEvent(wish=self.wish, before=self.before, after=self.after)

    @property
    def is_final(self) -> bool:
        return self.wish.cancel and not self.stored.restorable

    def undo(self) -> ChangeOwnEvent | None:
        if self.is_final:
            return None
        return ChangeOwnEvent(
            wish=self.wish, before=self.after, after=self.before, restore=self.stored.document
        )

    def card(self, settings: Settings) -> ChangeSharedEvent:
        """Raises Problem if it holds what must reach nobody."""
        new = self.new
        texts = [new.title, new.place, new.notes, *new.other_text]
        outgoing = "" if self.wish.cancel else "\n".join(texts)
        kinds = sensitive.found(outgoing, settings)
        if kinds or secrets.holds_secret(outgoing, settings):
            text = _("The event holds {what}, which I send to nobody. Take it out first.")
            raise Problem(text.format(what=", ".join(kinds) or _("a secret")))
        guests = _("This reaches: {guests}").format(guests=", ".join(map(literal, self.guests)))
        # The headline is shortened and on one line.
        full_title = new.title if literal(new.title) != wording.title(new) else ""
        blocks = [verbatim(text) for text in (full_title, *texts[2:]) if text]
        return ChangeSharedEvent(
            title=self.question,
            details="\n".join([*self._facts(), guests, *blocks, *self.warnings]),
            verb=_("Cancel and notify") if self.wish.cancel else _("Save and notify"),
            wish=self.wish,
            before=self.before,
            after=self.after,
            guests=self.guests,
        )

    def _headline(self, add: str, change: str, cancel: str) -> str:
        verb = cancel if self.wish.cancel else change if self.old else add
        return "📅 " + verb.format(event=f"**{wording.title(self.new)}**")

    def _facts(self) -> list[str]:
        old, new, wish = self.old, self.new, self.wish
        lines = [wording.when(new)]
        if wish.start and not new.all_day and wish.zone != str(new.start.tzinfo):
            there = moment(local(wish.start, ZoneInfo(wish.zone)))
            lines.append(f"{literal(wish.zone)}: {there}")
        if old and (old.title, old.start, old.end) != (new.title, new.start, new.end):
            was = f"{wording.title(old)}, {wording.when(old)}"
            lines.append(_("Before: {event}").format(event=was))
        if wish.repeat:
            lines.append(_("Repeats: {rule}").format(rule=f"`{wish.repeat}`"))
        if wish.occurrence:
            lines.append(_("The whole series.") if wish.series else _("This occurrence only."))
        if self.is_final:
            lines.append(_("This cannot be undone, because single occurrences were changed."))
        if new.place:
            lines.append(_("Place: {place}").format(place=literal(new.place)))
        return lines


def existing(source: Editable, stored: Stored, wish: Wish) -> Event:
    if event := stored.document and source.picked(stored.document, wish):
        return event
    raise Problem(_("The event is no longer in the calendar."))


async def make(calendars: Sequence[Source], wish: Wish, settings: Settings, now: datetime) -> Plan:
    source = sources.editable(calendars, wish.source)
    stored = Stored() if wish.new_uid else await source.fetch(wish.ref)
    old = None if wish.new_uid else existing(source, stored, wish)
    if old and old.organizer and not wish.cancel:
        raise Problem(_("Somebody else organises this event. Ask them to change it."))
    plan = await outline(calendars, wish, settings, old)
    after = source.state(source.edited(stored.document, wish, now))
    return replace(plan, stored=stored, before=source.state(stored.document), after=after)


async def outline(
    calendars: Sequence[Source], wish: Wish, settings: Settings, old: Event | None = None
) -> Plan:
    """The event as wished for, and what it would clash with."""
    new, warnings = old, []
    if wish.start and wish.end:
        start, end = (local(each, settings.timezone) for each in (wish.start, wish.end))
        new = old or Event(wish.source, wish.ref, start, end)
        new = replace(new, start=start, end=end, all_day=wish.all_day)
        found = await agenda.read(calendars, Span(start, end))
        others = [each for each in found.clashes(new) if not _is_about(wish, each)]
        warnings = [wording.clash(others)] if others else []
        unchecked = _("⚠️ Not checked for conflicts: {why}")
        warnings += [unchecked.format(why=gap) for gap in found.gaps]
    assert new
    new = replace(
        new,
        title=wish.title or new.title,
        place=wish.place or new.place,
        notes=wish.notes or new.notes,
    )
    return Plan(wish, old, new, warnings, Stored())


def _is_about(wish: Wish, event: Event) -> bool:
    if wish.series or wish.new_uid:
        return event.series_ref == wish.ref
    return (event.ref, event.occurrence) == (wish.ref, wish.occurrence)
