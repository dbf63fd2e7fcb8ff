"""Where every input begins: check the sender, drop a duplicate, store it, and choose its handler.

A plain message has no handler, and waits in the inbox for `turns`. Commands and taps are handled
in the transaction that stores them, so they happen exactly once and never wait behind a turn.
"""

from datetime import timedelta
from functools import partial

from sqlalchemy import select

from bot.agent import answering
from bot.agent.feature import channel_spec
from bot.agent.handlers import InputHandler
from bot.agent.incoming import (
    LARGEST_FILE,
    UNANSWERED,
    Account,
    Incoming,
    InputKind,
    InputState,
    Proof,
)
from bot.pipeline import (
    attachments,
    codes,
    commands,
    pairing,
    recovered,
    taps,
    typed_approval,
)
from config.core import Core, Tx
from config.i18n import _, number
from config.tables import InboxRow, inbox, parts
from config.tables import outbox as outbox_table
from config.text import storable
from guard import budget, outbox
from guard.outcomes import Hold

LONGEST_INPUT = 32_000
_PLAUSIBLE_DELAY = (timedelta(minutes=1), timedelta(hours=25))


def receive(core: Core, incoming: Incoming, *, fee: float = 0) -> bool:
    """Store an input, after which its channel may acknowledge it. False for a stranger's."""
    if not _is_owner(core, incoming):
        return False
    with core.write() as tx:
        if tx.find(inbox, channel=incoming.channel, external_id=incoming.external_id):
            return True
        if not (row := _store(tx, incoming)):
            return True
        if fee:
            budget.charge_fee(tx, row.channel, fee)
        outbox.reconsider(tx, Hold.QUIET, Hold.WINDOW)
        if handler := _handler(tx, row, incoming):
            answering.run_handler(tx, row, handler)
    return True


def _is_owner(core: Core, incoming: Incoming) -> bool:
    """True if the owner sent this. A valid pairing code first makes its sender the owner."""
    match incoming.sender:
        case Proof.WEB_TOKEN:
            return True
        case Account(in_private_chat=True) as account:
            pairing.accept_code(core, incoming, account.id)
            return channel_spec(core, incoming.channel).is_owner(core, account)
    return False


def _store(tx: Tx, incoming: Incoming) -> InboxRow | None:
    """Insert the input's row and return it. None for an edit that needs no row of its own."""
    text = storable(incoming.text)
    edited = (
        _earlier_input(tx, incoming, incoming.platform_id)
        if incoming.kind is InputKind.EDIT
        else None
    )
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
    quoted = _earlier_input(tx, incoming, incoming.quoted_external_id)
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
        quoted_id=_quoted_output(tx, incoming),
        quoted_input_id=quoted.id if quoted else None,
        written_at=incoming.written_at,
        sent_at=sent_at,
        received_at=received_at,
        wait_until=tx.now + incoming.more_within if incoming.more_within else None,
        state=InputState.UNREAD if incoming.attachment else InputState.WAITING,
    )
    if incoming.attachment:
        attachments.store(tx, row_id, incoming.attachment)
    return tx.get(inbox, row_id)


def _earlier_input(tx: Tx, incoming: Incoming, platform_id: str | None) -> InboxRow | None:
    """Return the latest version of an earlier input on the same channel."""
    if not platform_id:
        return None
    query = select(inbox).filter_by(channel=incoming.channel, platform_id=platform_id)
    return tx.first(query.order_by(inbox.c.id.desc()))


def _quoted_output(tx: Tx, incoming: Incoming) -> int | None:
    if not incoming.quoted_external_id:
        return None
    query = select(parts.c.outbox_id).join(outbox_table).order_by(parts.c.id.desc())
    quoted: int | None = tx.value(
        query.where(
            parts.c.external_id == incoming.quoted_external_id,
            outbox_table.c.target == incoming.channel,
        )
    )
    return quoted


def _handler(tx: Tx, row: InboxRow, incoming: Incoming) -> InputHandler | None:
    """Return what handles the input at once, or None if it waits for a turn."""
    if len(row.text) > LONGEST_INPUT:
        return _too_long
    if attachment := incoming.attachment:
        is_too_large = (attachment.size or 0) > LARGEST_FILE
        return partial(attachments.refuse_too_large, attachment.name) if is_too_large else None
    if row.kind == InputKind.RECOVERED:
        return recovered.handler(tx, row)
    if row.kind in (InputKind.TAP, InputKind.LABEL):
        return taps.handle
    if row.kind == InputKind.UNREADABLE:
        return attachments.refuse_unreadable
    if codes.is_code(tx, row):
        return taps.handle_code
    return commands.handle if commands.is_command(tx, row) else typed_approval.handler(tx, row)


def _too_long(tx: Tx, row: InboxRow) -> str | None:
    text = _("That is more than the {limit} characters I read at once. Please send it in parts.")
    return text.format(limit=number(LONGEST_INPUT))
