"""The requests that make a calendar hold a document. Each is safe to repeat."""

import json
from typing import TYPE_CHECKING, cast

from yarl import URL

from bot.features.calendar import google_edits, transport
from bot.features.calendar.google_edits import EXCEPTIONS, is_on
from bot.features.calendar.protocols import Editable, Stored
from bot.features.calendar.wish import Wish
from bot.system.http import Response
from config.settings import Settings

if TYPE_CHECKING:
    from bot.features.calendar.caldav import CalDav
    from bot.features.calendar.google import Google


class Raced(Exception):
    """The event changed between reading and writing it."""


class CalDavStore:
    def __init__(self, server: "CalDav") -> None:
        self._server = server

    async def put(self, ref: str, stored: Stored, document: str) -> None:
        """An empty document deletes the event."""
        headers = {"If-Match": stored.version or "*"} if stored.document else {"If-None-Match": "*"}
        headers["Content-Type"] = "text/calendar; charset=utf-8"
        method = "PUT" if document else "DELETE"
        _check(
            await self._server.request(method, URL(ref, encoded=True), headers, document), method
        )

    async def complete(self, document: str) -> None:
        """Nothing to do: one request stores a series with its exceptions."""

    async def remove_left_over(self, ref: str) -> None:
        """Nothing to do, as for `complete`."""

    def is_partly(self, stored: Stored, document: str) -> bool:
        return False


class GoogleStore:
    def __init__(self, api: "Google", wish: Wish, settings: Settings, *, notify: bool) -> None:
        self._api, self._wish, self._zone, self._notify = api, wish, settings.timezone, notify

    async def put(self, ref: str, stored: Stored, document: str) -> None:
        """Store an event without its exceptions. An empty document deletes it."""
        params = {"sendUpdates": "all" if self._notify else "none"}
        if not document:
            answer = await self._api.request("DELETE", ref, stored.version, params=params)
            return _check(answer, "DELETE")
        item = self._api.body(document)
        # Otherwise a copy would lose its meeting link and files.
        params |= {"conferenceDataVersion": "1"} if "conferenceData" in item else {}
        params |= {"supportsAttachments": "true"} if "attachments" in item else {}
        # Google keeps a deleted event as cancelled, so Undo is an update too.
        method, path = ("PUT", ref) if stored.version else ("POST", "")
        answer = await self._api.request(method, path, stored.version, params=params, json=item)
        return _check(answer, method)

    async def complete(self, document: str) -> None:
        """Store the exceptions of a series that has been put."""
        for each in json.loads(document).get(EXCEPTIONS, ()):
            wanted = json.dumps(each) if is_on(each) else ""
            stored = await self._api.fetch(each["id"])
            if not self._api.is_alike(stored.document, wanted, self._wish):
                await self.put(each["id"], stored, wanted)

    async def remove_left_over(self, ref: str) -> None:
        """Delete the exceptions that lie beyond the new end of a series."""
        document = (await self._api.fetch(ref)).document
        for each in google_edits.left_over(document, self._wish, self._zone):
            await self.put(each["id"], Stored(version=each["etag"]), "")

    def is_partly(self, stored: Stored, document: str) -> bool:
        """Whether `document` has been put, though perhaps not completed."""
        return self._api.is_alike(stored.document, document, self._wish)


Store = CalDavStore | GoogleStore


def store_for(source: Editable, wish: Wish, settings: Settings, *, notify: bool) -> Store:
    if source.key == "google":
        return GoogleStore(cast("Google", source), wish, settings, notify=notify)
    return CalDavStore(cast("CalDav", source))


def _check(answer: Response, method: str) -> None:
    # aiohttp repeats a DELETE whose connection broke, and then nothing is left to delete.
    if answer.status == 412 or (method == "DELETE" and answer.status in (404, 410)):
        raise Raced
    if not answer.ok:
        raise transport.refusal(answer)
