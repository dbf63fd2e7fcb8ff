"""The pipeline's first stages: auth, dedupe, store. Only then may a channel acknowledge.

Commands and taps are handled in the very transaction that stores them, so they happen exactly
once and never wait behind a turn.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from bot.pipeline import auth, commands, taps
from bot.pipeline.incoming import Incoming, InputKind, InputState
from config.core import Core, Row, Tx
from config.errors import Problem
from config.i18n import _, number
from config.tables import inbox, parts
from config.tables import outbox as outbox_table
from config.text import storable
from guard import approvals, audit, outbox
from guard.outcomes import Hold
from guard.payloads import Kind, Message

log = logging.getLogger(__name__)

LONGEST_INPUT = 32_000
_PLAUSIBLE_DELAY = (timedelta(minutes=1), timedelta(hours=25))


def receive(core: Core, incoming: Incoming) -> bool:
    """Returns once the input is safely stored. False for a stranger's, which leaves no trace."""
    if not auth.is_owner(core, incoming):
        return False
    with core.write() as tx:
        if known := tx.find(inbox, channel=incoming.channel, external_id=incoming.external_id):
            audit.record(tx, "guard", "duplicate_stopped", f"inbox:{known.id}")
            return True
        row = _store(tx, incoming)
        outbox.reconsider(tx, Hold.QUIET, Hold.WINDOW)
        if answer := _handle_at_once(tx, row):
            source = f"inbox:{row.id}"
            outbox.post(
                tx,
                f"answer:{row.id}",
                Kind.REPLY,
                Message(text=answer),
                channel=row.channel,
                sources=[source],
            )
    return True


def note_listening(core: Core, channel: str, taps_last: timedelta) -> None:
    """Called while a channel hears its platform. After a gap, taps may have been dropped."""
    name = f"listening:{channel}"
    with core.write() as tx:
        before = tx.mark(name)
        tx.set_mark(name, tx.now.isoformat())
        gap = before and tx.now - datetime.fromisoformat(before) > taps_last
        if gap and approvals.undecided(tx):
            text = _(
                "I was offline for a while and may have missed a tap. "
                "If a card is still open, tap again; /approvals shows them."
            )
            message = Message(text=text)
            outbox.post(tx, f"offline:{channel}:{before}", Kind.RESULT, message, channel=channel)


def _store(tx: Tx, incoming: Incoming) -> Row:
    # A platform's time counts only for what clearly waited; otherwise its clock may just be off.
    shortest, longest = _PLAUSIBLE_DELAY
    waited = incoming.sent_at and shortest < tx.now - incoming.sent_at < longest
    row_id = tx.insert(
        inbox,
        channel=incoming.channel,
        external_id=incoming.external_id,
        kind=incoming.kind,
        text=storable(incoming.text),
        outside=incoming.outside,
        quote=incoming.quote and storable(incoming.quote),
        quoted_id=_quoted(tx, incoming),
        sent_at=incoming.sent_at if waited else tx.now,
        received_at=tx.now,
        state=InputState.WAITING,
    )
    return tx.get(inbox, row_id)


def _quoted(tx: Tx, incoming: Incoming) -> int | None:
    if not incoming.quoted_external_id:
        return None
    query = select(parts.c.outbox_id).join(outbox_table)
    quoted: int | None = tx.value(
        query.where(
            parts.c.external_id == incoming.quoted_external_id,
            outbox_table.c.target == incoming.channel,
        ).order_by(parts.c.id.desc())
    )
    return quoted


def _handle_at_once(tx: Tx, row: Row) -> str | None:
    """The answer to whatever needs no turn. Other input is left waiting for one."""
    handler: Callable[[Tx, Row], str | None]
    if len(row.text) > LONGEST_INPUT:
        handler = _too_long
    elif row.kind == InputKind.TAP:
        handler = taps.handle
    elif row.kind == InputKind.UNREADABLE:
        handler = _unreadable
    elif commands.is_command(row):
        handler = commands.handle
    else:
        return None
    tx.update(inbox, row.id, state=InputState.HANDLED)
    try:
        with tx.connection.begin_nested():
            return handler(tx, row)
    except Problem as problem:
        return str(problem)
    except OperationalError:
        raise  # Nothing is stored, nothing acknowledged: the platform delivers it again.
    except Exception:
        log.exception("input %s could not be handled", row.id)
        return _("That went wrong on my side, and nothing was changed. The details are in my log.")


def _too_long(tx: Tx, row: Row) -> str | None:
    text = _("That is more than the {limit} characters I read at once. Please send it in parts.")
    return text.format(limit=number(LONGEST_INPUT))


def _unreadable(tx: Tx, row: Row) -> str | None:
    return _("I can only read text, not voice notes, pictures or files. Please type it out.")
