"""The pipeline's first stages: auth, dedupe, store. Only then may a channel acknowledge.

Commands and taps are handled in the very transaction that stores them, so they happen exactly
once and never wait behind a turn. One that has much to read goes on in `slow_commands`.
"""

import logging

from bot.agent import answering
from bot.agent.handlers import InputHandler
from bot.agent.incoming import LARGEST_FILE, Incoming, InputKind, InputState, too_large
from bot.pipeline import (
    attachments,
    auth,
    codes,
    commands,
    recovered,
    storing,
    taps,
    typed_approval,
)
from config import faults
from config.core import Core, Row, Tx
from config.errors import UserError
from config.i18n import _, number
from config.tables import inbox
from guard import budget, outbox
from guard.outcomes import Hold
from guard.payloads import Message

log = logging.getLogger(__name__)

LONGEST_INPUT = 32_000


def receive(core: Core, incoming: Incoming, *, fee: float = 0) -> bool:
    """Returns once the input is safely stored. False for a stranger's, which leaves no trace."""
    if not auth.is_owner(core, incoming):
        return False
    with core.write() as tx:
        if tx.find(inbox, channel=incoming.channel, external_id=incoming.external_id):
            return True
        if not (row := storing.store(tx, incoming)):
            return True
        if fee:
            budget.charge_fee(tx, row.channel, fee)
        outbox.reconsider(tx, Hold.QUIET, Hold.WINDOW)
        if handler := _handler(tx, row, incoming):
            answer(tx, row, handler)
    return True


def answer(tx: Tx, row: Row, handler: InputHandler) -> None:
    """Mark an input as handled, and post what its handler says or why it failed."""
    tx.update(inbox, row.id, state=InputState.HANDLED)
    watched = answering.WatchedTx(
        tx.connection, tx.now, tx.settings, tx.home, tx.features, tx.touched
    )
    if text := _outcome(watched, row, handler):
        answering.post(tx, row, Message(text=text, outside=watched.read_outside_text))


async def answered(core: Core, channel: str, external_id: str) -> None:
    """Wait until this input, if it is a slow command, has its answer."""
    async for _change in core.watch(inbox):
        with core.read() as tx:
            row = tx.find(inbox, channel=channel, external_id=external_id)
        if not (row and row.state == InputState.PREPARING):
            return


def _handler(tx: Tx, row: Row, incoming: Incoming) -> InputHandler | None:
    """None for input that is left waiting for a turn."""
    if len(row.text) > LONGEST_INPUT:
        return _too_long
    if attachment := incoming.attachment:
        refusal = attachments.cannot_read(row, attachment.name, too_large())
        is_too_large = (attachment.size or 0) > LARGEST_FILE
        return (lambda tx, row: answering.post(tx, row, refusal)) if is_too_large else None
    if row.kind == InputKind.RECOVERED:
        return recovered.handler(tx, row)
    if row.kind in (InputKind.TAP, InputKind.LABEL):
        return taps.handle
    if row.kind == InputKind.UNREADABLE:
        return _unreadable
    if codes.is_code(tx, row):
        return taps.handle_code
    return commands.handle if commands.is_command(tx, row) else typed_approval.handler(tx, row)


def _outcome(tx: Tx, row: Row, handler: InputHandler) -> str | None:
    try:
        with tx.connection.begin_nested():
            return handler(tx, row)
    except UserError as problem:
        return str(problem)
    except Exception as error:
        if faults.database_is_away(error):
            raise  # Nothing is stored, nothing acknowledged: the platform delivers it again.
        log.exception("input %s could not be handled", row.id)
        return _("That went wrong on my side, and nothing was changed. The details are in my log.")


def _too_long(tx: Tx, row: Row) -> str | None:
    text = _("That is more than the {limit} characters I read at once. Please send it in parts.")
    return text.format(limit=number(LONGEST_INPUT))


def _unreadable(tx: Tx, row: Row) -> str | None:
    cause = _(
        "I cannot take in videos, stickers or polls. Send text, a voice note, a photo or a file."
    )
    return attachments.cannot_read(row, "", cause).text
