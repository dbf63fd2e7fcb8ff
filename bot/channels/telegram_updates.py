"""Telegram's updates as input for the pipeline."""

from datetime import UTC, datetime
from typing import Any

from bot.pipeline.incoming import Account, Incoming, InputKind

NAME = "telegram"

# Anything else without text is a service message, such as "pinned", and wants no answer.
_CONTENT = {
    *("voice", "audio", "photo", "video", "video_note", "animation", "document", "sticker"),
    *("location", "contact", "poll", "dice", "story", "checklist", "rich_message"),
}


def translate(bot_id: int, update: dict[str, Any]) -> Incoming | None:
    # An update id alone can recur: Telegram picks a random one after an idle week.
    prefix = f"{bot_id}:{update['update_id']}"
    if tap := update.get("callback_query"):
        sender = _sender(tap, tap.get("message", {}))
        return Incoming(NAME, f"{prefix}:{tap['id']}", sender, InputKind.TAP, tap.get("data", ""))
    message = update.get("message", {})
    if "text" not in message and _CONTENT.isdisjoint(message):
        return None
    quoted = message.get("reply_to_message", {})
    return Incoming(
        NAME,
        f"{prefix}:{message['message_id']}",
        _sender(message, message),
        InputKind.TEXT if "text" in message else InputKind.UNREADABLE,
        message.get("text") or message.get("caption", ""),
        sent_at=datetime.fromtimestamp(message["date"], UTC),
        quote=message.get("quote", quoted).get("text"),
        quoted_external_id=str(quoted["message_id"]) if quoted else None,
        outside="forward_origin" in message,
    )


def _sender(event: dict[str, Any], message: dict[str, Any]) -> Account:
    private = message.get("chat", {}).get("type") == "private"
    return Account(str(event.get("from", {}).get("id")), in_private_chat=private)
