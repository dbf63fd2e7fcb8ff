"""Telegram, by long polling: an update is confirmed only once it is stored."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter
from sqlalchemy.exc import OperationalError

from bot.agent.feature import menu
from bot.agent.incoming import Download, InputKind, NotFetched
from bot.channels.adapter import Adapter, typing_due, until_changed
from bot.channels.markup import render
from bot.channels.styled import Styled, StyleSpan, split
from bot.channels.telegram.feature import SPEC
from bot.channels.telegram.gaps import Gaps
from bot.channels.telegram.setup import pairing_link
from bot.channels.telegram.updates import NAME, translate
from bot.pipeline import intake, pairing
from bot.system import lazy
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.settings import Settings, secret
from guard import outbox
from guard.exits import FilePart, TextPart
from guard.outcomes import Attempt, FailedAttempt, TryLater
from guard.payloads import Message

if TYPE_CHECKING:
    from bot.channels.telegram.api import BotApi

log = logging.getLogger(__name__)

STALLED_AFTER = timedelta(seconds=40)
_MOST_FAILURES, _LONGEST_SILENCE_SECONDS = 3, 90
_TYPING_LASTS = timedelta(seconds=4)
_LONGEST_PIECE = 4096 - 400  # The rest is for the guard's notes.
_STYLED = TypeAdapter(Styled)


def connect(core: Core, announce: Callable[[str], None]) -> Adapter:
    channel = TelegramChannel(core, announce)
    return Adapter([channel], poll=channel.run, is_polling=channel.is_polling, fetch=channel.fetch)


class TelegramChannel:
    name = NAME
    traits = SPEC.traits

    def __init__(self, core: Core, announce: Callable[[str], None]) -> None:
        self._core = core
        self._announce = announce
        self._api: BotApi | None = None
        self._heard_at, self._failures = time.monotonic(), 0

    def is_polling(self) -> bool:
        """True if polling works or Telegram is not configured."""
        silent = time.monotonic() - self._heard_at > _LONGEST_SILENCE_SECONDS
        failing = silent or self._failures >= _MOST_FAILURES
        return not (self._core.settings.telegram_token and failing)

    @property
    def ready(self) -> bool:
        return self._api is not None

    def split(self, message: Message) -> list[str]:
        # Markdown can render to nothing, and Telegram refuses an empty message.
        pieces = split(render(message.text), _LONGEST_PIECE, 98) or [Styled("…")]
        return [_STYLED.dump_json(piece).decode() for piece in pieces]

    async def send(self, part: TextPart | FilePart) -> Attempt:
        if not (self._api and (owner := self._core.settings.telegram_owner)):
            return TryLater("reconnecting")
        if isinstance(part, FilePart):
            return await self._api.send_file(owner, part)
        return await self._api.send_text(owner, _with_notes(part), part.buttons)

    async def edit(self, external_id: str, part: TextPart) -> Attempt:
        if not (self._api and (owner := self._core.settings.telegram_owner)):
            return TryLater("reconnecting")
        return await self._api.edit_text(owner, int(external_id), _with_notes(part), part.buttons)

    async def fetch(self, file_id: str) -> Download:
        async for _tick in self._core.ticks():  # Right after a start, aiogram is still loading.
            if self._api or not self._core.settings.telegram_token:
                break
        if not self._api:
            raise NotFetched
        return await self._api.download(file_id)

    async def run(self) -> None:
        """Listen whenever there is a token, and afresh when the settings change."""
        async for _tick in self._core.ticks():
            if (settings := self._core.settings).telegram_token:
                async with connected(settings) as api:
                    self._api, work = api, (self._listen(api), self._menu(api), self._typing(api))
                    try:
                        await until_changed(self._core, _connection, settings, *work)
                    finally:
                        self._api = None
            self._heard_at, self._failures = time.monotonic(), 0

    async def _menu(self, api: "BotApi") -> None:
        language = self._core.settings.language
        async for _tick in self._core.ticks():
            if language != (language := self._core.settings.language):
                await api.set_menu(menu(self._core))

    async def _listen(self, api: "BotApi") -> None:
        failures = 0
        while not isinstance(name := await api.username(), str):
            await self._back_off(name, failures := failures + 1)
        await api.set_menu(menu(self._core))
        if not self._core.settings.telegram_owner:
            self._announce(_pairing_advice(self._core, name))
        gaps = Gaps(self._core, api.id)
        try:
            await self._keep_polling(api, gaps)
        finally:
            if not self._failures and self.is_polling():
                with _despite_storage():
                    gaps.close()

    async def _keep_polling(self, api: "BotApi", gaps: Gaps) -> None:
        offset, failures, wait = None, 0, False
        while True:
            # At first and after a stall, an answer at once shows that Telegram is there.
            updates = await self._poll(api, offset, wait=wait)
            wait = not (isinstance(updates, TryLater) and updates.why == "stalled")
            if not isinstance(updates, list):
                await self._back_off(updates, failures := failures + 1)
                continue
            try:
                for update in updates:
                    await self._take(api, update)
            except OperationalError:  # The offset stays, so Telegram keeps them.
                log.exception("an update could not be stored")
                await self._back_off(TryLater("storage"), failures := failures + 1)
                continue
            self._heard_at, self._failures, failures = time.monotonic(), 0, 0
            # An offset is used until it is confirmed and no longer: ids may start again lower.
            offset = updates[-1]["update_id"] + 1 if updates else None
            with _despite_storage():
                gaps.note_poll(api.answered_at)

    async def _poll(
        self, api: "BotApi", offset: int | None, *, wait: bool
    ) -> list[dict[str, Any]] | FailedAttempt:
        """Return updates. A stall is timed on the wall clock, so it also shows after a suspend."""
        deadline = self._core.clock.now() + STALLED_AFTER
        poll = asyncio.create_task(api.updates(offset, wait=wait))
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

    async def _back_off(self, failure: FailedAttempt, failures: int) -> None:
        if failure.why != "stalled":  # A stall may only mean that the machine has slept.
            self._failures += 1
        advice = failure.advice if isinstance(failure, TryLater) else ""
        if failures == 1 or advice:
            text = advice or "polling Telegram failed and goes on"
            log.warning("%s", text, extra={"facts": {"why": failure.why}})
        if advice:
            with _despite_storage(), self._core.write() as tx:
                outbox.alert(tx, f"{NAME}:{failure.why}", f"⚠️ {advice}")
        pause = failure.pause if isinstance(failure, TryLater) else None
        await asyncio.sleep((pause or min(failures, 30)) * self._core.clock.tick)

    async def _typing(self, api: "BotApi") -> None:
        async for _due in typing_due(self._core, NAME, _TYPING_LASTS):
            if owner := self._core.settings.telegram_owner:
                await api.show_typing(owner)


@asynccontextmanager
async def connected(settings: Settings) -> AsyncIterator["BotApi"]:
    module = await lazy.load("bot.channels.telegram.lean_aiogram", "bot.channels.telegram.api")
    api: BotApi = module.BotApi(secret(settings.telegram_token), str(settings.telegram_api_url))
    try:
        yield api
    finally:
        await api.close()


async def _username(settings: Settings) -> str:
    """Return the bot's name. Raises UserError if Telegram does not answer or accept the token."""
    async with connected(settings) as api:
        answer = await api.username()
    if isinstance(answer, str):
        return answer
    if answer.why == "token":
        raise UserError(_("Telegram does not accept this token. Copy it again from @BotFather."))
    raise UserError(_("I cannot reach Telegram. Check that this machine is online."))


def _pairing_advice(core: Core, username: str) -> str:
    with core.write() as tx:
        if pairing.awaits_pairing(tx, NAME):  # `ivy setup` may be showing a link right now.
            return _("Telegram is not paired yet. `ivy setup telegram` gives a link.")
        link = pairing_link(username, pairing.new_pairing_code(tx, NAME))
    return _("To pair Telegram, open this within an hour: {link}").format(link=link)


@contextmanager
def _despite_storage() -> Iterator[None]:
    """Log a failed write and go on polling. The note is written again later."""
    try:
        yield
    except OperationalError:
        log.exception("a note could not be stored")


def _connection(settings: Settings) -> object:
    return settings.telegram_token, settings.telegram_api_url


def _with_notes(part: TextPart) -> Styled:
    body = _STYLED.validate_json(part.body)
    text = f"{part.above}\n\n" if part.above else ""
    spans = [StyleSpan("italic", 0, len(part.above))] if part.above else []
    shift = len(text)
    spans += [replace(span, start=span.start + shift, end=span.end + shift) for span in body.spans]
    text += body.text
    if part.below:
        text += f"\n\n{part.below}"
        spans.append(StyleSpan("bold", len(text) - len(part.below), len(text)))
    return Styled(text, tuple(spans))


SETUP_CALLS = {"telegram.username": _username}
