"""Sending over WhatsApp. The guard decides when that is allowed."""

import json
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel
from sqlalchemy import select

from bot.channels import media_links
from bot.channels.adapter import typing_due, until_changed
from bot.channels.whatsapp import owner
from bot.channels.whatsapp.catch_up import CatchUp
from bot.channels.whatsapp.feature import SPEC
from bot.channels.whatsapp.formatting import pieces
from bot.channels.whatsapp.inputs import NAME, RETRY_OPTIONS, WEBHOOK
from bot.pipeline import codes
from bot.system import lazy
from config.core import Core
from config.i18n import _, language
from config.settings import Settings
from config.tables import inbox
from guard.exits import FilePart, TextPart, Traits
from guard.outcomes import Accepted, Attempt, Failed, TryLater
from guard.payloads import Aside, Button, Message, fingerprint

if TYPE_CHECKING:
    from bot.channels.whatsapp.twilio_api import TwilioApi

Form = Literal["text", "buttons", "media", "template"]


_LONGEST_PIECE = 1600 - 240  # The rest is for the guard's notes and the piece's number.
_LONGEST_WITH_BUTTONS = 350  # Their body takes 1,024 units, notes and codes included.
_MOST_BUTTONS, _LONGEST_LABEL = 3, 20
_WAIT_FOR_RECEIPT_TICKS = 6
_PLAINER_FOR = timedelta(hours=1)
_LINK_FOR_TWILIO, _LINK_FOR_THE_OWNER = timedelta(hours=1), timedelta(hours=24)
_OFFICE = "application/vnd.openxmlformats-officedocument"
_MEGABYTES_BY_TYPE = {
    **dict.fromkeys(("image/jpeg", "image/png"), 5),
    **dict.fromkeys(("audio/ogg", "audio/mpeg", "video/mp4", "application/pdf", "text/vcard"), 16),
    f"{_OFFICE}.wordprocessingml.document": 16,
    f"{_OFFICE}.spreadsheetml.sheet": 16,
}


class _Piece(BaseModel):
    form: Form
    text: str


class WhatsAppChannel:
    name = NAME

    def __init__(self, core: Core) -> None:
        self._core = core
        self._api: TwilioApi | None = None
        self._unconfirmed: tuple[str, float] | None = None
        self._refused_forms: dict[str, datetime] = {}
        self.catch_up = CatchUp(core)

    @property
    def traits(self) -> Traits:
        settings = self._core.settings
        return replace(
            SPEC.traits,
            has_template=bool(settings.whatsapp_template),
            template_advice=_(
                "WhatsApp rejected the template that asks you to reply. Check in Twilio's console "
                "that the one in `IVY_WHATSAPP_TEMPLATE` is approved, and as Utility: Meta "
                "withholds marketing templates."
            ),
            fee=settings.whatsapp_message_fee,
            template_fee=settings.whatsapp_template_fee,
        )

    @property
    def ready(self) -> bool:
        """True if the next piece may go. Each waits for the last, or it could overtake it."""
        waiting = self._unconfirmed and time.monotonic() < self._unconfirmed[1]
        # What the owner wrote meanwhile may have opened the window, and then no template is needed.
        return self._api is not None and self.catch_up.has_tried and not waiting

    def confirmed(self, ticket: str) -> None:
        if self._unconfirmed and self._unconfirmed[0] == ticket:
            self._unconfirmed = None

    def can_do_without(self, form: str) -> bool:
        """Note that a form was refused. True if typed codes or links can replace it."""
        self._refused_forms[form] = self._core.clock.now()
        return form in ("buttons", "media")

    def split(self, message: Message) -> list[str]:
        texts = pieces(message.text, _LONGEST_PIECE) or ["…"]
        if len(texts) > 1:
            texts = [f"({number}/{len(texts)})\n{text}" for number, text in enumerate(texts, 1)]
        form: Form = "template" if message.aside is Aside.REPLY_REQUEST else "text"
        made = [_Piece(form=form, text=text) for text in texts]
        if message.buttons:
            # A message with buttons takes one short line. A card or long text goes ahead of it.
            exact = message.title or "```" in texts[0]
            if not exact and len(texts) == 1 and len(texts[0]) <= _LONGEST_WITH_BUTTONS:
                made = [_Piece(form="buttons", text=texts[0])]
            else:
                heading = [*pieces(message.heading, _LONGEST_WITH_BUTTONS), "👆"][0]
                made.append(_Piece(form="buttons", text=heading))
        return [piece.model_dump_json() for piece in made]

    async def send(self, part: TextPart | FilePart) -> Attempt:
        if not self._api:
            return TryLater("reconnecting")
        if isinstance(part, FilePart):
            return await self._send_file(self._api, part)
        piece = _Piece.model_validate_json(part.body)
        if piece.form == "template":
            template = self._core.settings.whatsapp_template
            return await self._create(self._api, part.ticket, "template", content_sid=template)
        lines = [part.above, piece.text, part.below]
        if part.buttons and (attempt := await self._send_buttons(self._api, part, lines)):
            return attempt
        body = "\n\n".join(filter(None, [*lines, "\n".join(self._typed(part.buttons))]))
        return await self._create(self._api, part.ticket, "text", body=body)

    async def edit(self, external_id: str, part: TextPart) -> Attempt:
        raise NotImplementedError("WhatsApp cannot edit; see `traits`.")

    async def run(self) -> None:
        """Keep a connection whenever WhatsApp is set up, and afresh when the settings change."""
        was_set_up = True
        async for _tick in self._core.ticks():
            if (settings := self._core.settings).whatsapp_from:
                async with connected(settings) as self._api:
                    work = self._typing(), self.catch_up.run(self._api)
                    try:
                        await until_changed(self._core, _connection, settings, *work)
                    finally:
                        self._api = None
            elif was_set_up:
                self.catch_up.disconnected()
            was_set_up = bool(settings.whatsapp_from)

    async def _typing(self) -> None:
        async for _due in typing_due(self._core, NAME, timedelta(seconds=20)):
            latest = select(inbox.c.platform_id).where(inbox.c.channel == NAME)
            with self._core.read() as tx:
                message_sid = tx.value(latest.order_by(inbox.c.received_at.desc()).limit(1))
            if self._api and message_sid:
                await self._api.show_typing(message_sid)

    def _works(self, form: Form) -> bool:
        refused = self._refused_forms.get(form)
        return not refused or abs(self._core.clock.now() - refused) >= _PLAINER_FOR

    async def _send_buttons(
        self, api: "TwilioApi", part: TextPart, lines: list[str]
    ) -> Attempt | None:
        """Send a piece with buttons. Return None if buttons are not available."""
        shown = part.buttons
        if len(shown) > _MOST_BUTTONS:  # The last choice is the way out, and keeps its button.
            shown = (*shown[: _MOST_BUTTONS - 1], shown[-1])
        labels = [button.label[:_LONGEST_LABEL] for button in shown]
        mark = f"buttons:{fingerprint([self._core.settings.twilio_account_sid, labels])[:16]}"
        if not (self._works("buttons") and (template := await self._template(api, mark, labels))):
            return None
        typed = self._typed([button for button in part.buttons if button not in shown])
        body = " ".join(" · ".join(filter(None, "\n".join([*lines, *typed]).splitlines())).split())
        values = enumerate([body, *(button.data for button in shown)], 1)
        variables = json.dumps({str(number): value for number, value in values})
        attempt = await self._create(
            api, part.ticket, "buttons", content_sid=template, content_variables=variables
        )
        if isinstance(attempt, Failed) and attempt.why == "refused":
            with self._core.write() as tx:
                tx.set_mark(mark, None)  # It may have been deleted in Twilio's console.
            return None
        return attempt

    async def _template(self, api: "TwilioApi", mark: str, labels: list[str]) -> str | None:
        with self._core.read() as tx:
            if known := tx.mark(mark):
                return known
        made = await api.create_buttons(labels, language())
        if not isinstance(made, Accepted):
            return None
        with self._core.write() as tx:
            tx.set_mark(mark, made.external_id)
        return made.external_id

    def _typed(self, buttons: Sequence[Button]) -> list[str]:
        if not buttons:
            return []
        with self._core.write() as tx:
            text = _("{label}: reply {code}")
            return [text.format(label=b.label, code=codes.issue(tx, b.data)) for b in buttons]

    async def _send_file(self, api: "TwilioApi", file: FilePart) -> Attempt:
        fits = len(file.content) <= _MEGABYTES_BY_TYPE.get(file.media_type, 0) * 1_000_000
        # A document takes no caption, so one that needs a note goes as a link.
        as_media = fits and self._works("media") and not file.above
        lifetime = _LINK_FOR_TWILIO if as_media else _LINK_FOR_THE_OWNER
        with self._core.write() as tx:
            link = media_links.issue(tx, file.id, file.name, lifetime)
        if as_media:
            attempt = await self._create(api, file.ticket, "media", media_url=[link])
            refused = isinstance(attempt, Failed) and attempt.why == "refused"
            return TryLater("media") if refused and self.can_do_without("media") else attempt
        text = _("📎 This link to the file works for 24 hours: {link}").format(link=link)
        return await self._create(api, file.ticket, "text", body=f"{file.above}\n\n{text}".strip())

    async def _create(self, api: "TwilioApi", ticket: str, form: Form, **content: Any) -> Attempt:
        with self._core.read() as tx:
            to = owner.recipient(tx)
        query = urlencode({"form": form, "ticket": ticket})
        callback = self._core.settings.public(f"{WEBHOOK}/status?{query}{RETRY_OPTIONS}")
        patience = _WAIT_FOR_RECEIPT_TICKS * self._core.clock.tick
        self._unconfirmed = ticket, time.monotonic() + patience
        attempt = await api.send(to, callback, **content)
        if not isinstance(attempt, Accepted):
            self.confirmed(ticket)
        return attempt


@asynccontextmanager
async def connected(settings: Settings) -> AsyncIterator["TwilioApi"]:
    api: TwilioApi = (await lazy.load("bot.channels.whatsapp.twilio_api")).TwilioApi(settings)
    try:
        yield api
    finally:
        await api.close()


def _connection(settings: Settings) -> object:
    account = settings.twilio_account_sid, settings.twilio_auth_token
    return account, settings.twilio_api_url, settings.whatsapp_from
