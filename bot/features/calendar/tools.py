"""Tools for the owner's calendars."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from bot.agent import actions
from bot.agent.cards.traces import Origin
from bot.agent.promises import ClaimKind
from bot.agent.tool import Agents, Call, Reading, Risk, tool
from bot.features.calendar import agenda, listing, moves, plans, sources, times
from bot.features.calendar.edit_request import EditRequest
from bot.features.calendar.protocols import Editable, Source
from bot.features.calendar.sources import connected, has_account, has_any
from bot.features.calendar.writes import Notice
from bot.features.mail import recipients
from bot.readers.calendar.events import DAY, OWN_UID, TEXTS, Event, Span, local
from config.addresses import parse_addresses
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from config.tables import files
from config.text import header_text
from guard import secrets, sensitive
from guard.payloads import Message, fingerprint

_LONGEST_LINE, _LONGEST_NOTES, _MOST_GUESTS = 200, 4000, 50


@tool(risk=Risk.READ, needs=has_any, agents=Agents.ALL, origin=Origin.CALENDAR)
async def list_events(call: Call, start: str = "", end: str = "") -> Reading:
    """The agenda, up to 100 events. Times: ISO or words ("friday 15:00", "next week"); do no date
    arithmetic. An end day is included."""
    span = times.span(start, end, _now(call))
    return listing.events(await agenda.read_connected(call.run.core, span), span)


@tool(risk=Risk.READ, needs=has_any, agents=Agents.CHAT | Agents.ROUTINE)
async def free_slots(call: Call, start: str = "", end: str = "", minutes: int = 30) -> Reading:
    """Free gaps of at least `minutes`, in working hours unless times are given."""
    now, hours = _now(call), call.run.core.settings.working_hours
    span = times.span(start, end, now)
    if not 0 <= minutes <= 24 * 60:
        raise UserError("minutes must be between 1 and 1440.")
    if span.end <= now:
        raise UserError("That time has passed. For a later year, name the year.")
    if span.end - span.start < DAY and (end or span.start.hour >= times.EVENING):
        hours = None  # The owner has named the hours.
    first, last = span.start.date(), (span.end - timedelta.resolution).date()
    days = Span(*(local(day, call.run.core.settings.timezone) for day in (first, last + DAY)))
    found, length = (
        await agenda.read_connected(call.run.core, days),
        timedelta(minutes=minutes or 30),
    )
    now = now.replace(second=0, microsecond=0)
    free, whole = (
        list(agenda.free(found, Span(max(each.start, now), each.end), hours, length))
        for each in (span, days)
    )
    within = f" in working hours ({hours.start:%H:%M}-{hours.end:%H:%M})" if hours else ""
    return listing.slots(found, free, whole, within)


@tool(risk=Risk.OUTWARD, proves=[ClaimKind.CALENDAR, ClaimKind.BOOKING])
async def create_event(
    call: Call,
    title: str,
    start: str,
    end: str = "",
    place: str = "",
    notes: str = "",
    invite: str = "",
    repeat: str = "",
    zone: str = "",
) -> None:
    """Add a calendar event: 1 hour without end, all-day if start has no time (end day included).
    invite: mail addresses. repeat: words or RRULE. zone: if not the owner's."""
    core, now = call.run.core, _now(call)
    if not (title.strip() and start.strip()):
        raise UserError("Give a title and a start.")

    def same(other: Any) -> bool:
        theirs = times.of_new_event(other.start, other.end, other.repeat, other.zone, now)
        return theirs.span.start == when.span.start

    when = times.of_new_event(start, end, repeat, zone, now)
    uid = OWN_UID + fingerprint([core.instance, call.key])[:24]
    wish = EditRequest(
        source="",
        ref="",
        new_uid=uid,
        zone=when.zone.key,
        start=when.span.start,
        end=when.span.end,
        all_day=when.all_day,
        repeat=when.rule,
    ).model_copy(update=_contents(core.settings, title, place, notes, invite))
    async with connected(core.settings, core.home) as calendars:
        for source in calendars:
            if isinstance(source, Editable) and (spot := await source.place_for(uid)):
                where = {"source": source.key, "ref": spot[0], "organizer": spot[1]}
                return await _carry_out(call, calendars, wish.model_copy(update=where), same)
        return _hand_over(call, await plans.outline(calendars, wish, core.settings))


@tool(risk=Risk.OUTWARD, needs=has_account, proves=[ClaimKind.CALENDAR])
async def change_event(
    call: Call,
    id: str,  # noqa: A002
    series: bool = False,
    start: str = "",
    end: str = "",
    title: str = "",
    place: str = "",
    notes: str = "",
    add_notes: str = "",
    invite: str = "",
) -> None:
    """Move or edit an event from list_events. Give only what changes; start keeps the length.
    series: this occurrence and all later ones; for "from next week", give the id in that week."""
    settings, now = call.run.core.settings, _now(call)
    contents = _contents(settings, title, place, f"{notes}\n{add_notes}", invite)
    if not (start or end or any(contents.values())):
        raise UserError("Give what is to change.")
    async with connected(settings, call.run.core.home) as calendars:
        listed = await _find(call, calendars, id)
        source = sources.editable(calendars, listed.source)
        wish, event = await _wish_for(source, listed, series, settings), listed
        if wish.series:  # What is not named comes from the series, not from a moved occurrence.
            stored = await source.fetch(wish.ref)
            upcoming = plans.from_now_on(source, stored, wish, now)
            event = plans.existing(source, stored, upcoming)
            wish = upcoming if start or end else wish
        resolve = times.of_series if series and listed.occurrence else times.of_event
        if start or end:
            span, all_day = resolve(start, end, now, event)
            if wish.series and span.end <= now:
                raise UserError("That time has passed. A series changes only from now on.")
            contents |= {"start": span.start, "end": span.end, "all_day": all_day}
        if add_notes.strip() and not notes.strip():
            contents["notes"] = f"{event.notes}\n{contents['notes']}".strip()
        wish = wish.model_copy(update=contents)

        def same(other: Any) -> bool:
            has_times = other.start or other.end
            moved = resolve(other.start, other.end, now, event)[0] if has_times else None
            return _is_about(other, listed, series) and _is_same_change(event, wish, other, moved)

        return await _carry_out(call, calendars, wish, same)


@tool(risk=Risk.OUTWARD, needs=has_account, proves=[ClaimKind.CALENDAR])
async def cancel_event(call: Call, id: str, series: bool = False) -> None:  # noqa: A002
    """Cancel the one occurrence with this id from list_events. series: all later ones too."""
    core = call.run.core
    async with connected(core.settings, core.home) as calendars:
        event = await _find(call, calendars, id)
        source = sources.editable(calendars, event.source)
        wish = await _wish_for(source, event, series, core.settings)
        wish = wish.model_copy(update={"cancel": True})
        await _carry_out(call, calendars, wish, lambda other: _is_about(other, event, series))


def _now(call: Call) -> datetime:
    with call.run.core.read() as tx:
        return call.asked_at(tx)


def _contents(
    settings: Settings, title: str, place: str, notes: str, invite: str
) -> dict[str, object]:
    try:
        guests = parse_addresses(invite) if invite.strip() else []
    except ValueError as error:
        raise UserError(str(error)) from None
    if max(len(title), len(place)) > _LONGEST_LINE or len(notes) > _LONGEST_NOTES:
        raise UserError(f"At most {_LONGEST_LINE} characters, or {_LONGEST_NOTES} in notes.")
    if len(guests) > _MOST_GUESTS:
        raise UserError(f"Invite at most {_MOST_GUESTS} people.")
    texts = {
        "title": header_text(title),
        "place": header_text(place),
        "notes": "\n".join(map(header_text, notes.splitlines())).strip(),
    }
    whole = " ".join([*texts.values(), invite])
    if (kinds := sensitive.barred(whole, settings)) or secrets.holds_secret(whole, settings):
        what = ", ".join(kinds) or "a secret"
        raise UserError(f"A calendar may be shared, so {what} never goes into one. Leave it out.")
    return {**texts, "invite": tuple(dict.fromkeys(guest.addr_spec.lower() for guest in guests))}


async def _wish_for(
    source: Editable, event: Event, series: bool, settings: Settings
) -> EditRequest:
    """Return a request about this event that changes nothing yet."""
    series = series and event.occurrence is not None
    spot = await source.place_for(OWN_UID)
    return EditRequest(
        source=event.source,
        ref=event.series_ref if series else event.ref,
        zone=settings.timezone.key,
        occurrence=event.occurrence,
        series=series,
        organizer=spot[1] if spot else "",
    )


def _is_about(other: Any, event: Event, series: bool) -> bool:
    """True if the arguments `other` name the same occurrences."""
    return _id_in(other.id) == event.id and (other.series == series or not event.occurrence)


def _is_same_change(old: Event, wish: EditRequest, other: Any, moved: Span | None) -> bool:
    """True if the arguments `other`, which give the times `moved`, may stand in for `wish`."""
    texts = [[getattr(each, name).casefold() for each in (old, wish, other)] for name in TEXTS]
    # A clean step cannot see the old text, so it may replace what was to be added to.
    if any(theirs and was in ours and was not in theirs for was, ours, theirs in texts):
        return False
    if wish.start and wish.start != old.start:
        return moved is not None and moved.start == wish.start
    if wish.end and wish.end != old.end:
        return moved is not None and moved.end == wish.end
    both_write = any(ours and theirs for _was, ours, theirs in texts)
    return both_write or bool(wish.notes and other.add_notes)


def _id_in(name: str) -> str:
    return name.strip("[] ").lower()


async def _find(call: Call, calendars: Sequence[Source], name: str) -> Event:
    name = _id_in(name)
    unknown = UserError("There is no event with this id, or it has moved. Call list_events.")
    if not re.fullmatch(r"(19|2[01])\d{6}-\w+", name):
        raise unknown
    try:
        day = local(date.fromisoformat(name[:8]), call.run.core.settings.timezone)
    except ValueError:
        raise unknown from None
    found = await agenda.read(calendars, Span(day, day + DAY))
    match [e for e in found.events if e.id == name or (call.approved and e.short_id == name)]:
        case [event] if event.writable:
            return event
        case [_read_only]:
            raise UserError("That calendar is read-only. The owner must change the event there.")
    raise UserError(" ".join(found.gaps)) if found.gaps else unknown


async def _carry_out(
    call: Call, calendars: Sequence[Source], wish: EditRequest, same: Callable[[Any], bool]
) -> None:
    """Make the change or ask for approval. `same` tests a clean step's arguments against it."""
    core = call.run.core
    plan = await plans.make(calendars, wish, core.settings, core.clock.now())
    if plan.changes_nothing:
        raise UserError("The event is like that already.")
    # What is shown quotes the calendar, and the model gets to read it.
    quoting = replace(call, tainted=call.tainted or bool(plan.old or plan.warnings))
    if plan.guests:
        needs_organizer = wish.invite and wish.source == "caldav" and plan.notice is Notice.SERVER
        if needs_organizer and not wish.organizer:
            raise UserError("Invitations need the owner's address: IVY_MAIL_ADDRESS is not set.")
        return await recipients.show_card(quoting, plan.card(core.settings))
    # Even a small move is seen by those who share the calendar, so the owner must ask for one.
    details = ("id", "start", "end") if moves.is_small(plan, core.clock.now()) else ()
    call.tap_if_tainted(plan.question, plan.details, same=same, may_quote=details)
    return await actions.perform(quoting, plan.write(), done=plan.announcement, undo=plan.undo())


def _hand_over(call: Call, plan: plans.Plan) -> None:
    from bot.features.calendar import ical_edits  # Loaded by now.

    if plan.wish.invite:
        raise UserError("Inviting needs a calendar that I can write to. Leave invite out.")
    outside = call.tainted or bool(plan.warnings)
    with call.run.write() as tx:
        content = ical_edits.edited("", plan.wish, tx.settings.timezone, tx.now).document.encode()
        columns = {"name": "event.ics", "media_type": "text/calendar", "outside": call.tainted}
        file_id = tx.insert(files, at=tx.now, content=content, **columns)
        tx.derive(f"file:{file_id}", call.source)
        hint = _("I have no calendar to write to. Open the file to add the event yourself.")
        text = f"{plan.question}\n{plan.details}\n\n{hint}"
        message = Message(text=text, file_id=file_id, recorded=True, outside=outside)
        call.tell(tx, message, f"file:{file_id}")
        replace(call, tainted=outside).shown(tx, f"Handed over as an .ics file, not added: {text}")
