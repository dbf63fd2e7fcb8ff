"""Google Calendar's API."""

import json
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import aiohttp
from yarl import URL

from bot.calendar import http, repeats
from bot.calendar.events import Event, Found, Span, Stored, Unreachable, local, unintelligible
from config.errors import Problem
from config.i18n import _
from config.settings import Settings, secret
from guard.credentials import Refused
from guard.payloads import fingerprint
from guard.writes.calendar import Wish

Resource = dict[str, Any]

_MOST_PAGES = 20
_EXCEPTIONS = "exceptions"
"""Google stores changed occurrences apart. Ivy's document of a series holds them under this key."""


async def tokens(client: aiohttp.ClientSession, settings: Settings, **grant: str) -> Resource:
    form = {
        "client_id": settings.google_client_id or "",
        "client_secret": secret(settings.google_client_secret),
    }
    url = _host(settings, "https://oauth2.googleapis.com") / "token"
    answer = await http.exchange(client, "POST", url, data=form | grant)
    if not answer.ok:
        raise _signed_out()
    return _resource(answer)


class Google:
    key = "google"
    name = "Google Calendar"

    def __init__(self, client: aiohttp.ClientSession, settings: Settings) -> None:
        self._client, self._settings, self._zone = client, settings, settings.timezone
        self._token = ""

    async def events(self, span: Span) -> Found:
        items, writable = await self._list(
            singleEvents="true", timeMin=span.start.isoformat(), timeMax=span.end.isoformat()
        )
        events = (replace(self._event(item), writable=writable) for item in items if _is_on(item))
        return Found([event for event in events if event.is_in(span)])

    async def place_for(self, uid: str) -> tuple[str, str] | None:
        page = _resource(await self.request("GET", "", params={"maxResults": "1"}))
        return (uid, "") if _is_writable(page) else None

    async def fetch(self, ref: str) -> Stored:
        answer = await self.request("GET", ref)
        if answer.status in (404, 410):
            return Stored()
        item = _resource(answer)
        if not _is_on(item):
            return Stored(version=item["etag"])
        related = (await self._list(iCalUID=item["iCalUID"]))[0] if "recurrence" in item else []
        exceptions = [each for each in related if each.get("recurringEventId") == item["id"]]
        guests = {guest for each in filter(_is_on, (item, *related)) for guest in _guests(each)}
        document = json.dumps(item | {_EXCEPTIONS: exceptions})
        return Stored(document, item["etag"], sorted(guests), restorable=not exceptions)

    def picked(self, document: str, wish: Wish) -> Event | None:
        event = self._event(json.loads(document))
        if not (wish.series and wish.occurrence):
            return event
        start = local(wish.occurrence, self._zone)
        return replace(event, start=start, end=start + (event.end - event.start), occurrence=start)

    def edited(self, document: str, wish: Wish, now: datetime) -> str:
        if wish.cancel:
            return ""
        item: Resource = {"id": wish.new_uid} if wish.new_uid else json.loads(document)
        exceptions = item.get(_EXCEPTIONS, ())
        # They are tied to the old times and have texts of their own; no one write changes all.
        if any(wish.start or _is_on(each) for each in exceptions):
            raise Problem(
                _(
                    "Single occurrences of this series were changed, and I cannot carry them "
                    "along. Change the series in Google Calendar, or cancel it and create a new "
                    "one."
                )
            )
        texts = {"summary": wish.title, "location": wish.place, "description": wish.notes}
        item |= {name: text for name, text in texts.items() if text}
        if new := [{"email": each} for each in wish.invite if each not in _guests(item)]:
            item["attendees"] = [*item.get("attendees", ()), *new]
        if wish.start and wish.end:
            zone = ZoneInfo(wish.zone)
            start, end = (
                t.date() if wish.all_day else local(t, zone) for t in (wish.start, wish.end)
            )
            if wish.series and "recurrence" in item:
                zone = ZoneInfo(item["start"].get("timeZone", wish.zone))
                first = _when(item["start"])
                first = local(first, zone) if isinstance(first, datetime) else first
                by = repeats.shift(wish, first, zone)
                start, end = first + by, first + by + (end - start)
                if not all(line.startswith("RRULE") for line in item["recurrence"]):
                    raise Problem("This series lists single dates. Move it in Google Calendar.")
                rules = (repeats.moved(line, first, by) for line in item["recurrence"])
                item["recurrence"] = [f"RRULE:{rule}" for rule in rules]
            item |= {"start": _time(start, zone), "end": _time(end, zone)}
        if wish.repeat:
            item["recurrence"] = [f"RRULE:{wish.repeat}"]
        return json.dumps(item)

    def state(self, document: str) -> str:
        if not document:
            return ""
        item = json.loads(document)
        exceptions = sorted(
            [each["id"], self._state_of(each) if _is_on(each) else ""]
            for each in item.get(_EXCEPTIONS, ())
        )
        return fingerprint([self._state_of(item), exceptions])

    def body(self, document: str) -> Resource:
        """What to send. Google refuses an old count of changes."""
        left_out = ("sequence", "etag", _EXCEPTIONS)
        return {name: value for name, value in json.loads(document).items() if name not in left_out}

    def _state_of(self, item: Resource) -> str:
        event = self._event(item)
        times = [str(local(each, UTC)) for each in (event.start, event.end)]
        rules = sorted(part for line in item.get("recurrence", ()) for part in line[6:].split(";"))
        texts = [event.title, event.place, event.notes, *event.other_text]
        return fingerprint([times, rules, texts, sorted(event.guests)])

    async def request(
        self, method: str, ref: str, version: str = "", **options: Any
    ) -> http.Answer:
        settings = self._settings
        if not self._token:
            grant = {"refresh_token": secret(settings.google_refresh_token)}
            granted = await tokens(self._client, settings, grant_type="refresh_token", **grant)
            self._token = granted["access_token"]
        api = _host(settings, "https://www.googleapis.com")
        url = api / "calendar/v3/calendars" / settings.google_calendar / "events"
        headers = {"Authorization": f"Bearer {self._token}"}
        headers |= {"If-Match": version} if version else {}
        answer = await http.exchange(
            self._client, method, url / ref if ref else url, headers=headers, **options
        )
        if answer.status == 401:
            raise _signed_out()
        if answer.status == 403 and b"ratelimitexceeded" in answer.body.lower():
            raise Unreachable(_("Google asks me to slow down. Try again later."))
        if answer.status == 403:
            text = _("Google denies access. Enable the Calendar API and check your rights.")
            raise Problem(text)
        return answer

    async def _list(self, **params: str) -> tuple[list[Resource], bool]:
        items: list[Resource] = []
        params |= {"maxResults": "2500"}
        for _page in range(_MOST_PAGES):
            page = _resource(await self.request("GET", "", params=params))
            items += page.get("items", ())
            if "nextPageToken" not in page:
                return items, _is_writable(page)
            params["pageToken"] = page["nextPageToken"]
        raise Problem(_("There are too many events. Ask for a shorter time."))

    def _event(self, item: Resource) -> Event:
        organizer, original = item.get("organizer", {}), item.get("originalStartTime")
        own_replies = [a.get("responseStatus") for a in item.get("attendees", ()) if a.get("self")]
        attached = [each.get("fileUrl", "") for each in item.get("attachments", ())]
        return Event(
            self.key,
            item["id"],
            start=local(_when(item["start"]), self._zone),
            end=local(_when(item["end"]), self._zone),
            all_day="date" in item["start"],
            title=item.get("summary", ""),
            place=item.get("location", ""),
            notes=item.get("description", ""),
            busy=item.get("transparency") != "transparent" and "declined" not in own_replies,
            guests=_guests(item),
            organizer="" if organizer.get("self") else organizer.get("email", ""),
            occurrence=original and local(_when(original), self._zone),
            series_ref=item.get("recurringEventId") or item["id"],
            other_text=tuple(filter(None, [*attached, item.get("hangoutLink")])),
        )


def _host(settings: Settings, usual: str) -> URL:
    url = URL(str(settings.google_api_url or usual))
    http.require_confidential(url)
    return url


def _signed_out() -> Problem:
    return Refused(
        Google.key,
        _(
            "Google refused the sign-in. Run `ivy setup calendar` again. While your OAuth app is "
            "in “Testing”, a sign-in lasts only seven days; publish the app to end that."
        ),
    )


def _resource(answer: http.Answer) -> Resource:
    if not answer.ok:
        raise answer.refusal()
    try:
        return dict(json.loads(answer.body))
    except (ValueError, TypeError):
        raise unintelligible() from None


def _is_on(item: Resource) -> bool:
    return item.get("status") != "cancelled"


def _is_writable(page: Resource) -> bool:
    return str(page.get("accessRole")).startswith(("owner", "writer"))


def _guests(item: Resource) -> tuple[str, ...]:
    others = (each for each in item.get("attendees", ()) if not each.get("self"))
    return tuple(each.get("email", "?").lower() for each in others)


def _when(time: Resource) -> date:
    if "date" in time:
        return date.fromisoformat(time["date"])
    return datetime.fromisoformat(time["dateTime"])


def _time(when: date, zone: ZoneInfo) -> Resource:
    if isinstance(when, datetime):
        return {"dateTime": when.isoformat(), "timeZone": zone.key}
    return {"date": when.isoformat()}
