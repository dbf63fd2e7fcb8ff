"""Changes the owner's calendars, and only events that still are as the owner saw them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from yarl import URL

from bot.calendar import plans, sources
from bot.calendar.events import Source, Stored, Unreachable
from config.core import Core
from config.errors import Problem
from config.i18n import _
from guard.outcomes import Accepted, Attempt, Failed, TryLater, Uncertain
from guard.payloads import Write
from guard.writes.calendar import ChangeOwnEvent, ChangeSharedEvent

if TYPE_CHECKING:
    from bot.calendar.caldav import CalDav
    from bot.calendar.google import Google
    from bot.calendar.http import Answer

Change = ChangeOwnEvent | ChangeSharedEvent


class CalendarWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, Change)
        try:
            async with sources.connected(self._core.settings, self._core.home) as calendars:
                return await self._change(calendars, write)
        except Unreachable:
            return TryLater("unreachable")
        except Problem as problem:
            return Failed("calendar_refused", str(problem))

    async def _change(self, calendars: Sequence[Source], write: Change) -> Attempt:
        wish, shared = write.wish, isinstance(write, ChangeSharedEvent)
        restore = write.restore if isinstance(write, ChangeOwnEvent) else None
        source = sources.editable(calendars, wish.source)
        stored = await source.fetch(wish.ref)  # An earlier attempt may have done it.
        state = source.state(stored.document)
        if state == write.after or (state and wish.new_uid and restore is None):
            return Accepted()
        approved = write.guests if isinstance(write, ChangeSharedEvent) else ()
        if state != write.before or not {*stored.guests, *wish.invite} <= set(approved):
            return await self._changed_meanwhile(calendars, write)
        now = self._core.clock.now()
        document = source.edited(stored.document, wish, now) if restore is None else restore
        if source.key == "google":
            writing = _to_google(cast("Google", source), wish.ref, stored, document, shared)
        else:
            writing = _to_caldav(cast("CalDav", source), wish.ref, stored, document)
        try:
            answer = await writing
        except Unreachable:
            return Uncertain("no_answer")
        # aiohttp repeats a DELETE whose connection broke, and then nothing is left to delete.
        if answer.status == 412 or (not document and answer.status in (404, 410)):
            return TryLater("raced")
        if not answer.ok:
            raise answer.refusal()
        return Accepted()

    async def _changed_meanwhile(self, calendars: Sequence[Source], write: Change) -> Failed:
        if isinstance(write, ChangeOwnEvent):
            return Failed(
                "event_changed", _("The event has changed meanwhile, so I left it alone.")
            )
        settings = self._core.settings
        try:
            plan = await plans.make(calendars, write.wish, settings, self._core.clock.now())
            card = plan.card(settings)
        except Unreachable:
            raise
        except Problem as problem:
            return Failed("event_changed", str(problem), final=True)
        advice = _("The event has changed meanwhile, so I did nothing. This is how it stands now.")
        return Failed("event_changed", advice, instead=card)


async def _to_caldav(server: "CalDav", ref: str, stored: Stored, document: str) -> "Answer":
    headers = {"If-Match": stored.version or "*"} if stored.document else {"If-None-Match": "*"}
    headers["Content-Type"] = "text/calendar; charset=utf-8"
    method = "PUT" if document else "DELETE"
    return await server.request(method, URL(ref, encoded=True), headers, document)


async def _to_google(
    api: "Google", ref: str, stored: Stored, document: str, notify: bool
) -> "Answer":
    params = {"sendUpdates": "all" if notify else "none"}
    if not document:
        return await api.request("DELETE", ref, stored.version, params=params)
    item = api.body(document)
    if not stored.version:
        return await api.request("POST", "", params=params, json=item)
    # Google keeps a deleted event as cancelled, so Undo is an update too.
    return await api.request("PUT", ref, stored.version, params=params, json=item)
