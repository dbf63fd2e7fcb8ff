"""An input as a row of the inbox, tied to whatever it edits, quotes or brings along."""

from datetime import timedelta

from sqlalchemy import select

from bot.agent.incoming import UNANSWERED, Account, Attachment, Incoming, InputKind, InputState
from bot.pipeline import attachments
from config.core import Row, Tx
from config.tables import attachments as attachments_table
from config.tables import inbox, outbox, parts
from config.text import storable

_PLAUSIBLE_DELAY = (timedelta(minutes=1), timedelta(hours=25))


def store(tx: Tx, incoming: Incoming) -> Row | None:
    """None for an edit that leaves nothing further to do."""
    text = storable(incoming.text)
    edited = _input(tx, incoming, incoming.platform_id) if incoming.kind is InputKind.EDIT else None
    if edited and edited.text == text:  # Platforms also report edits that change no text.
        return None
    if edited and edited.state in UNANSWERED:
        tx.update(inbox, edited.id, text=text)
        return None
    # A platform's time counts only for what clearly waited; otherwise its clock may just be off.
    shortest, longest = _PLAUSIBLE_DELAY
    waited = incoming.sent_at and shortest < tx.now - incoming.sent_at < longest
    sent_at = incoming.sent_at if waited else tx.now
    received_at = tx.now
    if incoming.kind is InputKind.RECOVERED and incoming.sent_at:
        # The platform's window and the end of quiet hours count from when the owner wrote.
        sent_at = received_at = min(incoming.sent_at, tx.now)
    quoted = _input(tx, incoming, incoming.quoted_external_id)
    quote = incoming.quote or (quoted and quoted.text)
    row_id = tx.insert(
        inbox,
        channel=incoming.channel,
        external_id=incoming.external_id,
        sender=incoming.sender.id if isinstance(incoming.sender, Account) else None,
        platform_id=incoming.platform_id,
        kind=incoming.kind,
        text=text,
        outside=incoming.outside or bool(edited and edited.outside),
        edit_of=edited.id if edited else None,
        quote=storable(quote) if quote else None,
        quoted_id=_output(tx, incoming),
        quoted_input_id=quoted.id if quoted else None,
        written_at=incoming.written_at,
        sent_at=sent_at,
        received_at=received_at,
        wait_until=tx.now + incoming.more_within if incoming.more_within else None,
        state=InputState.UNREAD if incoming.attachment else InputState.WAITING,
    )
    if incoming.attachment:
        _attach(tx, row_id, incoming.attachment)
    return tx.get(inbox, row_id)


def _attach(tx: Tx, inbox_id: int, attachment: Attachment) -> None:
    name, media_type = storable(attachment.name)[-150:], storable(attachment.media_type)
    file_id = None
    if attachment.content is not None:
        file_id = attachments.store_file(tx, inbox_id, name, media_type, attachment.content)
    tx.insert(
        attachments_table,
        inbox_id=inbox_id,
        name=name,
        media_type=media_type,
        spoken=attachment.spoken,
        locator=attachment.locator,
        file_id=file_id,
    )


def _input(tx: Tx, incoming: Incoming, platform_id: str | None) -> Row | None:
    """The latest version of an earlier input on the same channel."""
    if not platform_id:
        return None
    query = select(inbox).filter_by(channel=incoming.channel, platform_id=platform_id)
    return tx.first(query.order_by(inbox.c.id.desc()))


def _output(tx: Tx, incoming: Incoming) -> int | None:
    if not incoming.quoted_external_id:
        return None
    query = select(parts.c.outbox_id).join(outbox).order_by(parts.c.id.desc())
    quoted: int | None = tx.value(
        query.where(
            parts.c.external_id == incoming.quoted_external_id, outbox.c.target == incoming.channel
        )
    )
    return quoted
