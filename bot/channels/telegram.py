"""Telegram, by long polling: an update is confirmed only once it is stored."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from bot.agent import runs
from bot.channels.markup import render
from bot.channels.splitting import split
from bot.channels.styled import Span, Styled
from bot.channels.telegram_updates import NAME, translate
from bot.pipeline import commands, intake
from bot.pipeline.incoming import InputKind
from config import lazy
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.settings import Settings, secret
from config.tables import runs as runs_table
from guard import outbox
from guard.exits import ROOM_FOR_NOTES, File, Text
from guard.outcomes import Attempt, Setback, TryLater

if TYPE_CHECKING:
    from bot.channels.telegram_api import BotApi

log = logging.getLogger(__name__)

STALLED_AFTER = timedelta(seconds=40)
_TAPS_LAST = timedelta(seconds=150)
_NOTE_LISTENING_EVERY = timedelta(seconds=20)
_TYPING_LASTS = timedelta(seconds=4)
_LONGEST_TEXT = 4096
_STYLED = TypeAdapter(Styled)


class TelegramChannel:
    name = NAME
    window = None

    def __init__(self, core: Core, on_unpaired: Callable[[str], None]) -> None:
        """`on_unpaired` gets the bot's username when there is a token but no owner."""
        self._core = core
        self._on_unpaired = on_unpaired
        self._api: BotApi | None = None

    @property
    def ready(self) -> bool:
        return self._api is not None

    def split(self, markdown: str) -> list[str]:
        # Markdown can render to nothing, and Telegram refuses an empty message.
        pieces = split(render(markdown), _LONGEST_TEXT - ROOM_FOR_NOTES, 98) or [Styled("…")]
        return [_STYLED.dump_json(piece).decode() for piece in pieces]

    async def send(self, part: Text | File) -> Attempt:
        if not (self._api and (owner := self._core.settings.telegram_owner)):
            return TryLater("reconnecting")
        if isinstance(part, File):
            return await self._api.send_file(owner, part)
        return await self._api.send_text(owner, _with_notes(part), part.buttons)

    async def edit(self, external_id: str, part: Text) -> Attempt:
        if not (self._api and (owner := self._core.settings.telegram_owner)):
            return TryLater("reconnecting")
        return await self._api.edit_text(owner, int(external_id), _with_notes(part), part.buttons)

    async def run(self) -> None:
        """Listen whenever there is a token, and afresh when the settings change."""
        async for _tick in self._core.watch():
            if (settings := self._core.settings).telegram_token:
                async with connected(settings) as self._api:
                    try:
                        await self._serve(self._api, settings)
                    finally:
                        self._api = None

    async def _serve(self, api: "BotApi", settings: Settings) -> None:
        async with asyncio.TaskGroup() as group:
            tasks = group.create_task(self._listen(api)), group.create_task(self._typing(api))
            language = settings.language
            async for _tick in self._core.watch():
                if _connection(self._core.settings) != _connection(settings):
                    break
                if language != (language := self._core.settings.language):
                    await api.set_menu(commands.menu())
            for task in tasks:
                task.cancel()

    async def _listen(self, api: "BotApi") -> None:
        failures = 0
        while not isinstance(name := await api.username(), str):
            await self._back_off(name, failures := failures + 1)
        await api.set_menu(commands.menu())
        if not self._core.settings.telegram_owner:
            self._on_unpaired(name)
        offset, noted = None, None
        intake.note_listening(self._core, NAME, _TAPS_LAST)
        while True:
            if not isinstance(updates := await self._poll(api, offset), list):
                await self._back_off(updates, failures := failures + 1)
                continue
            failures, now = 0, self._core.clock.now()
            for update in updates:
                await self._take(api, update)
            # An offset is used until it is confirmed and no longer: ids may start again lower.
            offset = updates[-1]["update_id"] + 1 if updates else None
            if not noted or now - noted > _NOTE_LISTENING_EVERY:
                intake.note_listening(self._core, NAME, _TAPS_LAST)
                noted = now

    async def _poll(self, api: "BotApi", offset: int | None) -> list[dict[str, Any]] | Setback:
        """Measured on the wall clock, a stall is also noticed right after the machine has slept."""
        deadline = self._core.clock.now() + STALLED_AFTER
        poll = asyncio.create_task(api.updates(offset))
        try:
            while not poll.done() and self._core.clock.now() < deadline:
                await asyncio.wait([poll], timeout=self._core.clock.tick)
            return poll.result() if poll.done() else TryLater("stalled")
        finally:
            poll.cancel()

    async def _take(self, api: "BotApi", update: dict[str, Any]) -> None:
        try:
            incoming = translate(api.id, update)
        except (KeyError, TypeError, AttributeError, ValueError):
            log.exception("update %s is malformed", update["update_id"])
            return
        if incoming and intake.receive(self._core, incoming) and incoming.kind is InputKind.TAP:
            await api.acknowledge_tap(update["callback_query"]["id"])

    async def _back_off(self, trouble: Setback, failures: int) -> None:
        if failures == 1:
            log.warning("polling: %s %s", trouble.why, getattr(trouble, "advice", ""))
        if isinstance(trouble, TryLater) and trouble.advice:
            with self._core.write() as tx:
                outbox.alert(tx, f"{NAME}:{trouble.why}", f"⚠️ {trouble.advice}")
        pause = trouble.pause if isinstance(trouble, TryLater) else None
        await asyncio.sleep((pause or min(failures, 30)) * self._core.clock.tick)

    async def _typing(self, api: "BotApi") -> None:
        shown_for, shown_at = None, self._core.clock.now()
        async for _change in self._core.watch(runs_table):
            with self._core.read() as tx:
                turn, owner = runs.open_turn(tx), tx.settings.telegram_owner
            if not (turn and owner and turn.channel == NAME):
                continue
            if turn.id != shown_for or tx.now - shown_at > _TYPING_LASTS:
                shown_for, shown_at = turn.id, tx.now
                await api.show_typing(owner)


@asynccontextmanager
async def connected(settings: Settings) -> AsyncIterator["BotApi"]:
    module = await lazy.load("bot.channels.telegram_api")
    api: BotApi = module.BotApi(secret(settings.telegram_token), str(settings.telegram_api_url))
    try:
        yield api
    finally:
        await api.close()


async def check(settings: Settings) -> str:
    """The bot's username. Raises Problem if Telegram does not answer or accept the token."""
    async with connected(settings) as api:
        answer = await api.username()
    if isinstance(answer, str):
        return answer
    if answer.why == "token":
        raise Problem(_("Telegram does not accept this token. Copy it again from @BotFather."))
    raise Problem(_("I cannot reach Telegram. Check that this machine is online."))


def pairing_link(username: str, code: str) -> str:
    return f"https://t.me/{username}?start={code}"


def _connection(settings: Settings) -> object:
    return settings.telegram_token, settings.telegram_api_url


def _with_notes(part: Text) -> Styled:
    body = _STYLED.validate_json(part.body)
    text = f"{part.above}\n\n" if part.above else ""
    spans = [Span("italic", 0, len(part.above))] if part.above else []
    shift = len(text)
    spans += [replace(span, start=span.start + shift, end=span.end + shift) for span in body.spans]
    text += body.text
    if part.below:
        text += f"\n\n{part.below}"
        spans.append(Span("bold", len(text) - len(part.below), len(text)))
    return Styled(text, tuple(spans))
