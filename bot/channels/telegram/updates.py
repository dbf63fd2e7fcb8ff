"""Telegram's updates as input for the pipeline."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from bot.agent.incoming import Account, Attachment, Incoming, InputKind, location
from bot.channels.styled import utf16_length

NAME = "telegram"

_ALBUM_GAP = _PASTE_GAP = timedelta(seconds=1.5)
_LIKELY_SPLIT = 3000  # Clients cut a long paste at a break somewhere short of 4,096.
# Anything else without text is a service message, such as "pinned", and wants no answer.
_UNREADABLE = {
    *("video", "video_note", "animation", "sticker"),
    *("poll", "dice", "story", "checklist", "rich_message"),
}


def translate(bot_id: int, update: dict[str, Any]) -> Incoming | None:
    # An update id alone can recur: Telegram picks a random one after an idle week.
    prefix = f"{bot_id}:{update['update_id']}"
    if tap := update.get("callback_query"):
        sender = _sender(tap, tap.get("message", {}))
        return Incoming(NAME, f"{prefix}:{tap['id']}", sender, InputKind.TAP, tap.get("data", ""))
    if not (message := update.get("message") or update.get("edited_message")):
        return None
    quoted, origin = message.get("reply_to_message", {}), message.get("forward_origin")
    incoming = Incoming(
        NAME,
        f"{prefix}:{message['message_id']}",
        _sender(message, message),
        InputKind.TEXT,
        _text(message),
        sent_at=datetime.fromtimestamp(message.get("edit_date", message["date"]), UTC),
        platform_id=str(message["message_id"]),
        quote=message.get("quote", {}).get("text") or _text(quoted) or None,
        quoted_external_id=str(quoted["message_id"]) if quoted else None,
        outside=bool(origin) or "via_bot" in message,
        written_at=datetime.fromtimestamp(origin["date"], UTC) if origin else None,
    )
    if "edited_message" in update:  # A live location is edited all the time, and has no text.
        return replace(incoming, kind=InputKind.EDIT) if incoming.text else None
    return _with_content(incoming, message)


def _with_content(incoming: Incoming, message: dict[str, Any]) -> Incoming | None:
    if not _UNREADABLE.isdisjoint(message):
        return replace(incoming, kind=InputKind.UNREADABLE)
    if attachment := _attachment(message):
        gap = _ALBUM_GAP if "media_group_id" in message else None
        return replace(incoming, attachment=attachment, more_within=gap)
    if place := message.get("location"):
        venue = message.get("venue", {})
        names = venue.get("title"), venue.get("address")
        text = location(place["latitude"], place["longitude"], *names)
        return replace(incoming, text=text, outside=incoming.outside or bool(venue))
    if contact := message.get("contact"):
        fields = (
            contact.get(name) for name in ("first_name", "last_name", "phone_number", "vcard")
        )
        return replace(incoming, text=" ".join(["👤", *filter(None, fields)]), outside=True)
    if utf16_length(incoming.text) >= _LIKELY_SPLIT:
        return replace(incoming, more_within=_PASTE_GAP)
    return incoming if incoming.text else None


def _text(message: dict[str, Any]) -> str:
    text = message.get("text") or message.get("caption", "")
    entities = message.get("entities") or message.get("caption_entities", ())
    hidden_links = [entity["url"] for entity in entities if entity["type"] == "text_link"]
    origin = message.get("forward_origin", {})
    author = (
        origin.get("sender_user_name")
        or origin.get("sender_user", {}).get("first_name")
        or origin.get("chat", origin.get("sender_chat", {})).get("title")
    )
    return "\n".join(filter(None, [text, *hidden_links, text and author and f"– {author}"]))


def _attachment(message: dict[str, Any]) -> Attachment | None:
    if sizes := message.get("photo"):
        file = {**max(sizes, key=lambda size: size.get("width", 0)), "mime_type": "image/jpeg"}
    elif not (file := message.get("voice") or message.get("audio") or message.get("document", {})):
        return None
    return Attachment(
        file.get("file_name", ""),
        file.get("mime_type", ""),
        spoken="voice" in message,
        size=file.get("file_size"),
        locator=file["file_id"],
    )


def _sender(event: dict[str, Any], message: dict[str, Any]) -> Account:
    private = message.get("chat", {}).get("type") == "private"
    return Account(str(event.get("from", {}).get("id")), in_private_chat=private)
