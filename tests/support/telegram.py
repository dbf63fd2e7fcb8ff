"""A stand-in for the Telegram Bot API that refuses what the real one refuses."""

import asyncio
import contextlib
import itertools
import json
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http import HTTPStatus

from aiohttp import web

from tests.support.standin import Refusal, StandIn, hang_up

# Forms carry only strings; these fields hold JSON.
JSON_FIELDS = {
    *("chat_id", "message_id", "offset", "limit", "timeout", "allowed_updates"),
    *("entities", "caption_entities", "reply_markup", "reply_parameters", "commands", "scope"),
    *("link_preview_options", "disable_web_page_preview", "disable_notification"),
    *("show_alert", "drop_pending_updates"),
}


@dataclass
class Message:
    """One of the bot's messages as its reader sees it now. Edits change it in place."""

    id: int
    chat_id: int
    date: int
    text: str
    entities: list
    keyboard: list
    document: tuple | None
    link_preview_disabled: bool
    is_photo: bool = False
    at: float = field(default_factory=time.perf_counter)
    old_keyboards: list = field(default_factory=list, repr=False)

    @property
    def buttons(self):
        return [button["text"] for row in self.keyboard for button in row]


@dataclass
class Fault:
    method: str
    times: float
    when: Callable | None = None
    refusal: Refusal | None = None
    perform: bool = False
    hang: bool = False


class Telegram(StandIn):
    OWNER = 1001
    token = "424242:stand-in-token-for-tests-0123456789"
    username = "ivy_test_bot"

    def __init__(self, now=lambda: datetime.now(UTC)):
        self.now = now
        self.sent = []
        self.calls = []  # (method, params), failed ones included.
        self.commands = []
        self.webhook = None
        self.downloads = 0
        self.polls = 0  # Those that wait: by the first, Ivy has dealt with her downtime.
        self.slept = timedelta()  # Real time that has passed, unlike a step of Ivy's clock.
        self._files = {}
        self._file_paths = {}
        self._me = {"id": 424242, "is_bot": True, "first_name": "Ivy", "username": self.username}
        self._chats = {self.OWNER: {"id": self.OWNER, "type": "private"}}
        self._message_ids = itertools.count(1)
        self._update_ids = itertools.count(5000)
        self._updates = []
        self._repeats = []
        self._allowed = []
        self._open_queries = set()
        self._poll = asyncio.Event()
        self._faults = []

    @property
    def url(self):
        return self.origin

    @property
    def texts(self):
        return [message.text for message in self.sent]

    @property
    def is_faulty(self):
        return bool(self.webhook or self._faults)

    @property
    def unconfirmed(self):
        return self._repeats + self._updates

    # What people do.

    def write(self, text, sender=OWNER, chat_type="private", reply_to=None, **message_fields):
        """Send the bot a message. `reply_to` is one of `sent`, or an earlier update."""
        chat = {"id": sender if chat_type == "private" else -sender, "type": chat_type}
        self._chats[chat["id"]] = chat
        message = {
            "message_id": next(self._message_ids),
            "date": int(self.now().timestamp()),
            "chat": chat,
            "from": _user(sender),
        }
        if text is not None:
            message["text"] = text
            if command := re.match(r"/\w+(@\w+)?", text, re.ASCII):
                message["entities"] = [
                    {"type": "bot_command", "offset": 0, "length": command.end()}
                ]
        if isinstance(reply_to, Message):
            message["reply_to_message"] = self._as_json(reply_to)
        elif reply_to:
            message["reply_to_message"] = reply_to["message"]
        return self._publish("message", message | message_fields)

    def upload(self, content):
        """The fields that every kind of file has, for `write(None, voice=...)` and the like."""
        file_id = f"upload-{len(self._files) + 1}"
        self._files[file_id] = content
        return _file(file_id, content)

    def edit(self, update, text):
        """Change the text, or the caption, of a message that was written earlier."""
        message = dict(update.get("message") or update["edited_message"])
        message.pop("entities", None)
        message["text" if "text" in message else "caption"] = text
        return self._publish("edited_message", message | {"edit_date": int(self.now().timestamp())})

    def tap(self, message, label, sender=OWNER):
        """Press a button, even one since removed: a stale client still shows it."""
        keyboards = [message.keyboard, *reversed(message.old_keyboards)]
        buttons = [b for rows in keyboards for row in rows for b in row if b["text"] == label]
        assert buttons, f"{message.text!r} never had {label!r}; it has {message.buttons}"
        query = {
            "id": str(time.monotonic_ns()),
            "from": _user(sender),
            "chat_instance": str(message.chat_id),
            "message": self._as_json(message),
            "data": buttons[0]["callback_data"],
        }
        self._open_queries.add(query["id"])
        return self._publish("callback_query", query)

    def push(self, update):
        """Deliver an update again, even if the poller's offset has passed it."""
        self._repeats.append(update)
        self._poll.set()

    def _publish(self, kind, content):
        update = {"update_id": next(self._update_ids), kind: content}
        if not self._allowed or kind in self._allowed:
            self._updates.append(update)
            self._poll.set()
        return update

    # What goes wrong. A fault meets calls as they arrive, so not a poll that is already waiting.

    def fail(self, method, status, description="", times=1, when=None, retry_after=None):
        """Refuse calls whose params satisfy `when`; with `times=None`, until `heal()`."""
        details = {} if retry_after is None else {"parameters": {"retry_after": retry_after}}
        refusal = Refusal(status, description or HTTPStatus(status).phrase, **details)
        self._add_fault(method, times, when=when, refusal=refusal)

    def drop(self, method, times=1, perform=True):
        """Close the connection without an answer."""
        self._add_fault(method, times, perform=perform)

    def hang(self, method, times=1, perform=False):
        """Never answer."""
        self._add_fault(method, times, perform=perform, hang=True)

    def heal(self):
        self._faults.clear()

    def _add_fault(self, method, times, **how):
        self._faults.append(Fault(method, math.inf if times is None else times, **how))

    def _take_fault(self, method, params):
        for fault in self._faults:
            if fault.method == method and fault.times and (not fault.when or fault.when(params)):
                fault.times -= 1
                return fault
        return None

    # The API.

    def _routes(self):
        return [
            web.post("/bot{token}/{method}", self._serve),
            web.get("/file/bot{token}/{path:.+}", self._download),
        ]

    async def _download(self, request):
        content = self._file_paths.get(request.match_info["path"])
        if request.match_info["token"] != self.token or content is None:
            return _error(Refusal(404, "Not Found"))
        self.downloads += 1
        return web.Response(body=content)

    async def _serve(self, request):
        method, params = request.match_info["method"], _params(await request.post())
        self.calls.append((method, params))
        try:
            if request.match_info["token"] != self.token:
                raise Refusal(401, "Unauthorized")
            if not (fault := self._take_fault(method, params)):
                result = await self._perform(method, params)
                date = format_datetime(datetime.now(UTC) + self.slept, usegmt=True)
                return web.json_response({"ok": True, "result": result}, headers={"Date": date})
            if fault.refusal:
                return _error(fault.refusal)
            if fault.perform:
                with contextlib.suppress(Refusal):  # That answer is lost too.
                    await self._perform(method, params)
            if fault.hang:
                await asyncio.Future()
            return hang_up(request)
        except Refusal as refusal:
            return _error(refusal)

    async def _perform(self, method, params):
        match method:
            case "getMe":
                return self._me
            case "getUpdates":
                return await self._get_updates(params)
            case "sendMessage":
                return self._send(params, *_text(params))
            case "sendDocument":
                return self._send(params, *_caption(params), _document(params))
            case "sendPhoto":
                return self._send(params, *_caption(params), _photo(params), is_photo=True)
            case "getFile":
                return self._get_file(params.get("file_id"))
            case "editMessageText" | "editMessageCaption" | "editMessageReplyMarkup":
                return self._edit(method, params)
            case "answerCallbackQuery":
                self._answer_query(params)
            case "sendChatAction":
                self._chat_id(params)
            case "setMyCommands":
                self.commands = _commands(params)
            case "deleteWebhook":
                self.webhook = None
                if params.get("drop_pending_updates"):
                    self._updates, self._repeats = [], []
            case _:
                raise Refusal(404, "Not Found")
        return True

    def end_poll(self):
        """Answer the waiting poll, as if its time were up."""
        self._poll.set()

    async def _get_updates(self, params):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._allowed = params.get("allowed_updates", self._allowed)
        offset = params.get("offset", 0)
        self._updates = [update for update in self._updates if update["update_id"] >= offset]
        if offset < 0:
            self._updates = self._updates[offset:]
        self._poll.set()  # Wakes an earlier poller, which finds itself replaced.
        self._poll = poll = asyncio.Event()
        self.polls += bool(params.get("timeout"))
        if not self.unconfirmed:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(params.get("timeout", 0)):
                    await poll.wait()
        if self._poll is not poll:
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        self._updates = sorted(self.unconfirmed, key=lambda update: update["update_id"])
        self._repeats = []
        return self._updates[: params.get("limit", 100)]

    def _get_file(self, file_id):
        _require(file_id in self._files, "invalid file_id")
        content = self._files[file_id]
        _require(len(content) <= 20 * 2**20, "file is too big")
        self._file_paths[path := f"files/{file_id}"] = content
        return _file(file_id, content) | {"file_path": path}

    def _chat_id(self, params):
        _require(params.get("chat_id") in self._chats, "chat not found")
        return params["chat_id"]

    def _send(self, params, text, entities, document=None, is_photo=False):
        message = Message(
            id=next(self._message_ids),
            chat_id=self._chat_id(params),
            date=int(self.now().timestamp()),
            text=text,
            entities=entities,
            keyboard=_keyboard(params),
            document=document,
            link_preview_disabled=_preview_disabled(params),
            is_photo=is_photo,
        )
        self.sent.append(message)
        return self._as_json(message)

    def _edit(self, method, params):
        wanted = (self._chat_id(params), params.get("message_id"))
        message = next((m for m in self.sent if (m.chat_id, m.id) == wanted), None)
        _require(message, "message to edit not found")
        text, entities, no_preview = message.text, message.entities, message.link_preview_disabled
        if method == "editMessageText":
            _require(not message.document, "there is no text in the message to edit")
            text, entities = _text(params)
            no_preview = _preview_disabled(params)
        elif method == "editMessageCaption":
            _require(message.document, "there is no caption in the message to edit")
            text, entities = _caption(params)
        keyboard = _keyboard(params)
        before = (message.text, message.entities, message.keyboard, message.link_preview_disabled)
        _require((text, entities, keyboard, no_preview) != before, "message is not modified")
        message.old_keyboards.append(message.keyboard)
        message.text, message.entities, message.keyboard = text, entities, keyboard
        message.link_preview_disabled = no_preview
        return self._as_json(message)

    def _answer_query(self, params):
        _require(
            params.get("callback_query_id") in self._open_queries,
            "query is too old and response timeout expired or query ID is invalid",
        )
        _require(len(_units(params.get("text", ""))) <= 200, "MESSAGE_TOO_LONG")
        self._open_queries.remove(params["callback_query_id"])

    def _as_json(self, message):
        if message.document:
            file_id = f"file-{message.id}"
            file = {"file_id": file_id, "file_unique_id": file_id, "file_name": message.document[0]}
            body = {"caption": message.text, "caption_entities": message.entities}
            if message.is_photo:
                body["photo"] = [_file(file_id, message.document[1]) | {"width": 1, "height": 1}]
            else:
                body["document"] = file
        else:
            body = {"text": message.text, "entities": message.entities}
        body["reply_markup"] = message.keyboard and {"inline_keyboard": message.keyboard}
        return {
            "message_id": message.id,
            "date": message.date,
            "chat": self._chats[message.chat_id],
            "from": self._me,
        } | {name: value for name, value in body.items() if value}


def _user(user_id):
    return {"id": user_id, "is_bot": False, "first_name": f"User {user_id}"}


def _file(file_id, content):
    return {"file_id": file_id, "file_unique_id": f"unique-{file_id}", "file_size": len(content)}


def _params(form):
    params = {}
    for name, value in form.items():
        if isinstance(value, web.FileField):
            with value.file:
                params[name] = (value.filename, value.file.read())
            continue
        params[name] = value
        if name in JSON_FIELDS:
            with contextlib.suppress(ValueError):  # A chat id may be "@name".
                params[name] = json.loads(value)
    return params


def _error(refusal):
    if refusal.status == 502:  # Telegram's proxy answers, not the API.
        page = "<html><body><h1>502 Bad Gateway</h1></body></html>"
        return web.Response(status=502, text=page, content_type="text/html")
    body = {"ok": False, "error_code": refusal.status, "description": refusal.message}
    return web.json_response(body | refusal.details, status=refusal.status)


def _require(condition, description):
    if not condition:
        raise Refusal(400, f"Bad Request: {description}")


def _units(text):
    return memoryview(text.encode("utf-16-le")).cast("H")


def _text(params):
    text = params.get("text", "")
    _require(text.strip(), "message text is empty")
    _require(len(_units(text)) <= 4096, "message is too long")
    return text, _entities(params, "entities", text)


def _caption(params):
    text = params.get("caption", "")
    _require(len(_units(text)) <= 1024, "message caption is too long")
    return text, _entities(params, "caption_entities", text)


def _entities(params, name, text):
    _require("parse_mode" not in params, "this stand-in takes entities, not parse_mode")
    units = _units(text)
    for entity in params.get(name, []):
        start, end = entity["offset"], entity["offset"] + entity["length"]
        _require(0 <= start < end <= len(units), f"can't parse entities: {entity} is out of bounds")
        _require(
            not any(0xDC00 <= units[edge] <= 0xDFFF for edge in (start, end) if edge < len(units)),
            f"can't parse entities: {entity} is in a middle of a UTF-16 symbol",
        )
    return params.get(name, [])


def _keyboard(params):
    rows = params.get("reply_markup", {}).get("inline_keyboard", [])
    for button in itertools.chain(*rows):
        _require(button.get("text"), "inline keyboard button has no text")
        if "url" not in button:
            size = len(button.get("callback_data", "").encode())
            _require(1 <= size <= 64, "BUTTON_DATA_INVALID")
    return [row for row in rows if row]


def _document(params, kind="document"):
    document = params.get(kind)
    if isinstance(document, str):
        document = params.get(document.removeprefix("attach://"))
    _require(isinstance(document, tuple), f"there is no {kind} in the request")
    _require(document[1], "file must be non-empty")
    return document


def _photo(params):
    name, content = _document(params, "photo")
    _require(len(content) <= 10 * 2**20, "file is too big for a photo")
    _require(content.startswith((b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n")), "IMAGE_PROCESS_FAILED")
    return name, content


def _preview_disabled(params):
    options = params.get("link_preview_options", {})
    return bool(options.get("is_disabled") or params.get("disable_web_page_preview"))


def _commands(params):
    commands = params.get("commands", [])
    _require(len(commands) <= 100, "BOT_COMMANDS_TOO_MUCH")
    for command in commands:
        _require(re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]), "BOT_COMMAND_INVALID")
        _require(1 <= len(command["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
    return commands
