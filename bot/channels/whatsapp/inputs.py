"""Twilio's webhook forms and listed messages as input for the pipeline, and their media."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import aiohttp
from yarl import URL

from bot.agent.incoming import (
    LARGEST_FILE,
    Account,
    Attachment,
    Download,
    Incoming,
    InputKind,
    NotFetched,
    location,
    too_large,
)
from config.phones import TWILIO_SANDBOX
from config.settings import Settings, secret

NAME = "whatsapp"
WEBHOOK = "/webhooks/whatsapp"
INBOUND_FEE = 0.005
RETRY_OPTIONS = "#rc=3&rp=ct,rt,5xx"
"""Without this, Twilio retries a webhook once, and only if it could not connect."""

_TWILIO = "https://api.twilio.com"
_ALBUM_GAP = timedelta(seconds=3)  # Its pictures come one by one, with nothing to group them.
_MOST_MEDIA = 10


@dataclass(frozen=True)
class Listed:
    """An incoming message in Twilio's list, which has no payload, quote, forward mark or place."""

    sid: str
    sender: str
    text: str
    written_at: datetime
    has_media: bool
    failed: bool
    """Twilio has noted an error, and so has given up on the webhook."""


@dataclass
class NotListed(Exception):
    """Twilio's list cannot be read now."""

    why: str


def is_for_sandbox(settings: Settings, message: Listed) -> bool:
    """True if the message joins Twilio's sandbox, which answers that itself."""
    joins = re.fullmatch(r"join \w+-\w+", message.text.strip(), re.IGNORECASE)
    return settings.whatsapp_from == TWILIO_SANDBOX and bool(joins)


def recover(message: Listed, media: Sequence[tuple[str, str]]) -> list[Incoming]:
    """Return a listed message as input. `media` has the address and type of each of its files."""
    form = {"MessageSid": message.sid, "From": message.sender, "Body": message.text}
    for index, (url, media_type) in enumerate(media):
        form |= {f"MediaUrl{index}": url, f"MediaContentType{index}": media_type}
    return [
        replace(
            incoming,
            kind=incoming.kind if media and not incoming.attachment else InputKind.RECOVERED,
            sent_at=message.written_at,
            outside=True,
        )
        for incoming in translate(form)
    ]


def translate(form: Mapping[str, str]) -> list[Incoming]:
    sid, body = form["MessageSid"], form.get("Body", "")
    alias = form.get("ExternalUserId", "").removeprefix("whatsapp:")
    incoming = Incoming(
        NAME,
        sid,
        Account(form["From"], in_private_chat=True, alias=f"whatsapp:{alias}" if alias else None),
        InputKind.TEXT if body.strip() else InputKind.UNREADABLE,
        body,
        platform_id=sid,
        quoted_external_id=form.get("OriginalRepliedMessageSid"),
        outside="true" in (form.get("Forwarded"), form.get("FrequentlyForwarded")),
    )
    if payload := form.get("ButtonPayload"):
        if "{{" in payload:  # Twilio has not filled the variable in; the label has to do.
            return [replace(incoming, kind=InputKind.LABEL, text=form.get("ButtonText", body))]
        return [replace(incoming, kind=InputKind.TAP, text=payload)]
    if "Latitude" in form:
        place = location(
            form["Latitude"], form["Longitude"], form.get("Label"), form.get("Address")
        )
        named = bool(form.get("Label") or form.get("Address"))  # By whoever runs the place.
        return [
            replace(incoming, kind=InputKind.TEXT, text=place, outside=incoming.outside or named)
        ]
    media = [
        _with_media(
            incoming, index, form[f"MediaUrl{index}"], form.get(f"MediaContentType{index}", "")
        )
        for index in range(_MOST_MEDIA)
        if f"MediaUrl{index}" in form
    ]
    return media or [incoming]


def _with_media(incoming: Incoming, index: int, url: str, media_type: str) -> Incoming:
    if media_type.startswith("video/"):
        return replace(
            incoming, external_id=f"{incoming.external_id}:{index}", kind=InputKind.UNREADABLE
        )
    # Voice notes are OGG; other audio is a file that somebody else may have spoken.
    spoken = media_type.startswith("audio/ogg")
    return replace(
        incoming,
        external_id=f"{incoming.external_id}:{index}",
        kind=InputKind.TEXT,
        text="" if index else incoming.text,
        attachment=Attachment("", media_type, spoken=spoken, locator=url),
        more_within=_ALBUM_GAP if media_type.startswith("image/") else None,
    )


async def fetch(settings: Settings, url: str) -> Download:
    """Download a media file. aiohttp drops the login if Twilio redirects to another host."""
    own = URL(str(settings.twilio_api_url or _TWILIO))
    address = URL(url)
    regional = address.scheme == "https" and (address.host or "").endswith(".twilio.com")
    if not (regional or (address.absolute and address.origin() == own.origin())):
        raise NotFetched
    login = aiohttp.encode_basic_auth(
        settings.twilio_account_sid or "", secret(settings.twilio_auth_token)
    )
    try:
        async with aiohttp.request(
            "GET",
            address,
            headers={"Authorization": login},
            timeout=aiohttp.ClientTimeout(120),
            raise_for_status=True,
        ) as response:
            if (response.content_length or 0) > LARGEST_FILE:
                raise too_large()
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > LARGEST_FILE:
                    raise too_large()
            disposition = response.content_disposition
            return Download(bytes(content), (disposition and disposition.filename) or "")
    except (aiohttp.ClientError, TimeoutError) as error:
        raise NotFetched from error
