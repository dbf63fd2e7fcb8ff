"""The small API that the web chat and `ivy chat` share."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal

from aiohttp import web
from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from bot.agent.incoming import LARGEST_FILE, Attachment, Incoming, InputKind, Proof
from bot.channels import markup, media_links
from bot.channels.adapter import Adapter
from bot.channels.web import timeline
from bot.channels.web.feature import SPEC
from bot.pipeline import intake
from bot.system import rendering
from config.core import Core
from config.tables import files, inbox, outbox, runs
from config.tables.memory import forgettings
from guard.exits import FilePart, TextPart
from guard.outcomes import Accepted
from guard.payloads import Message

_OVERLAP = timedelta(seconds=2)
_NEXT_UPLOAD = timedelta(seconds=60)
_KEEP_ALIVE = timedelta(seconds=20)

_INSTANT: TypeAdapter[datetime | None] = TypeAdapter(AwareDatetime | None)

_as_html = lru_cache(maxsize=64)(markup.to_html)


class _Sent(BaseModel):
    id: str = Field(pattern=r"^[\w-]{1,64}$")
    """Chosen by the client, so that sending again is harmless."""
    channel: Literal["web", "terminal"] = "web"


class _Input(_Sent):
    text: str = Field(pattern=r"\S")
    kind: Literal["text", "tap"] = "text"


class _Upload(_Sent):
    name: str = ""
    size: int = 0
    spoken: bool = False
    more: bool = False
    """Another file, or the words that go with it, will follow."""


def connect(core: Core, announce: Callable[[str], None]) -> Adapter:
    return Adapter([ReadFromSql("web"), ReadFromSql("terminal")], WebChat(core).routes())


class ReadFromSql:
    """A channel whose readers fetch the timeline, so a stored message is a delivered one."""

    traits = SPEC.traits
    ready = True

    def __init__(self, name: str) -> None:
        self.name = name

    def split(self, message: Message) -> list[str]:
        return [""]

    async def send(self, part: TextPart | FilePart) -> Accepted:
        return Accepted()

    async def edit(self, external_id: str, part: TextPart) -> Accepted:
        return Accepted()


class WebChat:
    def __init__(self, core: Core) -> None:
        self._core = core

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/events", self._events),
            web.get("/api/history", self._history),
            web.post("/api/input", self._input),
            web.post("/api/upload", self._upload),
            web.get(r"/api/files/{id:\d{1,9}}", self._file),
        ]

    async def _input(self, request: web.Request) -> web.Response:
        try:
            sent = _Input.model_validate_json(await request.read())
        except ValidationError as error:
            return _bad_request(error)
        incoming = Incoming(sent.channel, sent.id, Proof.WEB_TOKEN, InputKind(sent.kind), sent.text)
        intake.receive(self._core, incoming)
        return web.Response(status=204)

    async def _upload(self, request: web.Request) -> web.Response:
        """The body is the file. One that is too large is answered without being read."""
        try:
            sent = _Upload.model_validate(dict(request.query))
        except ValidationError as error:
            return _bad_request(error)
        size = max(request.content_length or 0, sent.size)
        content = None
        if size <= LARGEST_FILE:
            content = await request.clone(client_max_size=LARGEST_FILE + 1).read()
        incoming = Incoming(
            sent.channel,
            sent.id,
            Proof.WEB_TOKEN,
            InputKind.TEXT,
            "",
            attachment=Attachment(
                sent.name, request.content_type, sent.spoken, size, content=content
            ),
            more_within=_NEXT_UPLOAD if sent.more else None,
        )
        intake.receive(self._core, incoming)
        return web.Response(status=204)

    async def _history(self, request: web.Request) -> web.Response:
        try:
            before = _INSTANT.validate_python(request.query.get("before"))
        except ValidationError:
            raise web.HTTPBadRequest(text="before: give an ISO time with its offset") from None
        entries = await self._page(before, _renderer(request))
        return web.json_response({"entries": entries, "more": len(entries) == timeline.PAGE})

    async def _page(
        self, before: datetime | None, render: timeline.Renderer
    ) -> list[timeline.Entry]:
        return await rendering.in_thread(self._core, lambda tx: timeline.page(tx, before, render))

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events: the latest page, then every entry that is new or has changed."""
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        )
        await response.prepare(request)
        render, since, written = _renderer(request), None, self._core.clock.now()
        known: list[timeline.Entry] = []
        last_activity, token = None, self._core.settings.web_token
        async for alarm in self._core.watch(inbox, outbox, runs, forgettings):
            if self._core.settings.web_token != token:
                break
            with self._core.read() as tx:
                activity = timeline.activity(tx)
                entries = timeline.changed(tx, since, render) if since else []
            if not since:
                entries = await self._page(None, render)
            fresh = [entry for entry in entries if entry not in known]
            if fresh or activity != last_activity or abs(tx.now - written) > _KEEP_ALIVE:
                update = {"entries": fresh, **activity}
                if not since:
                    update |= {"first": True, "more": len(entries) == timeline.PAGE}
                try:
                    await response.write(f"data: {json.dumps(update)}\n\n".encode())
                except ConnectionError:
                    break
                written = tx.now
            alarm.set(written + _KEEP_ALIVE)
            since, known, last_activity = tx.now - _OVERLAP, entries, activity
        return response

    async def _file(self, request: web.Request) -> web.Response:
        with self._core.read() as tx:
            file = tx.find(files, id=int(request.match_info["id"]))
        if not file:
            raise web.HTTPNotFound
        return media_links.response(file, file.name)


def _bad_request(error: ValidationError) -> web.Response:
    faults = error.errors(include_input=False, include_url=False, include_context=False)
    return web.json_response({"errors": faults}, status=400)


def _renderer(request: web.Request) -> timeline.Renderer:
    if request.query.get("format") == "text":
        return lambda markdown: markup.render(markdown).text
    return _as_html
