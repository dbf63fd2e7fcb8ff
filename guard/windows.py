"""Channels that may be written to only for a time after the owner last wrote or tapped there."""

from datetime import datetime, timedelta

from sqlalchemy import func, select

from config.core import Tx
from config.i18n import _
from config.tables import inbox
from config.tables import outbox as outbox_table
from guard import outbox
from guard.exits import Channel
from guard.payloads import Aside, Kind, Message

_SLACK = timedelta(minutes=5)


def is_open(tx: Tx, channel: Channel) -> bool:
    length = channel.traits.window
    return length is None or shuts_at(tx, channel.name, length) is not None


def shuts_at(tx: Tx, channel: str, length: timedelta) -> datetime | None:
    """Return when a window of this length closes, or None if it is closed."""
    heard, refused = last_heard(tx, channel), tx.mark(f"shut:{channel}")
    if not heard or (refused and datetime.fromisoformat(refused) >= heard):
        return None
    end = heard + length
    return end if tx.now < end else None


def mark_closed(tx: Tx, channel: str, at: datetime) -> None:
    """Treat the window as closed, as the platform says, until the owner writes again."""
    earlier = tx.mark(f"shut:{channel}")
    if not earlier or datetime.fromisoformat(earlier) < at:
        tx.set_mark(f"shut:{channel}", at.isoformat())


def request_reply(tx: Tx, channel: str) -> None:
    """Ask the owner to write, once for each time that the window has shut."""
    heard = last_heard(tx, channel)
    key = f"knock:{channel}:{heard.isoformat() if heard else 'first'}"
    if not tx.find(outbox_table, key=key):
        message = Message(text=reply_request_text(), aside=Aside.REPLY_REQUEST)
        outbox.post(tx, key, Kind.TIMED, message, channel=channel)


def reply_request_text() -> str:
    return _("Ivy has an update that you asked for. Reply to this message to receive it.")


def last_heard(tx: Tx, channel: str | None = None) -> datetime | None:
    # What seems to lie ahead came by another clock, and must not keep a window open for good.
    query = select(func.max(inbox.c.received_at)).where(inbox.c.received_at <= tx.now + _SLACK)
    heard: datetime | None = tx.value(query.where(inbox.c.channel == channel) if channel else query)
    return heard
