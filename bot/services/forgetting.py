"""Carries out a forgetting that the owner has tapped for."""

import asyncio
from contextlib import suppress

from sqlalchemy import select

from bot.agent import runs
from bot.memory.forgetting import card, erasure, lineage, plan, scrub
from bot.pipeline import conversation, reports
from config.core import Core, Row, Tx
from config.i18n import _
from config.tables import approvals as approvals_table
from config.tables import marks, parts
from config.tables import outbox as outbox_table
from guard import approvals, outbox
from guard import parts as stored_parts
from guard.outcomes import Accepted, Attempt
from guard.payloads import Kind, Message, Write
from guard.writes.forgetting import GONE, Forget

_SECONDS_FOR_SCRUBBING = 60


class ForgettingWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, Forget)
        with self._core.write() as tx:
            approval = tx.find(approvals_table, key=write.card)
            assert approval
            if write.query:  # Otherwise only the end was cut off by a crash.
                write = _carry_out(tx, approval, write)
        closing = write.details
        if not await self._is_scrubbed():
            closing += "\n\n" + _(
                "My database is busy, so traces are still on disk. I keep trying to wipe them."
            )
        with self._core.write() as tx:
            key, message = f"forgotten:{approval.id}", Message(text=closing)
            outbox.post(tx, key, Kind.REPLY, message, channel=write.channel)
        return Accepted()

    async def _is_scrubbed(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_SCRUBBING):
                async for _change in self._core.watch(marks):
                    with self._core.read() as tx:
                        if not scrub.is_due(tx):
                            return True
        return False


def _carry_out(tx: Tx, approval: Row, write: Forget) -> Forget:
    """Returns what is left of the write: the closing message, which is free of the text."""
    subject = f"approval:{approval.id}"
    entries = plan.entries_about(tx, write.query)
    held = plan.holding(tx, plan.phrases_of(write.query, entries))
    found = plan.make(tx, write.query, entries, held, {*write.refs, subject})
    own = tx.find(outbox_table, key=approvals.outbox_key(approval))
    assert own
    # These two are blanked below: the guard has yet to note that they were carried out.
    in_use = {subject, f"outbox:{own.id}", *lineage.parts_of(tx, [f"outbox:{own.id}"])}
    refs = found.refs - in_use
    if card.file_holds(tx.home, erasure.PREVIOUS_PROFILE, found.phrases):
        refs.add(erasure.PREVIOUS_PROFILE)
    shown = tx.rows(select(outbox_table.c.id).where(outbox_table.c.subject == subject))
    ends = [piece for row in shown for piece in stored_parts.of(tx, row.id)[-1:]]

    erasure.forget(tx, refs)
    for piece in ends:
        _blank_in_chat_app(tx, piece, subject)
    blocks = (
        f"{_('Forgotten.')} {card.counts(refs)}",
        _end_turn(tx),
        card.out_of_reach(tx),
        card.in_own_files(tx.home, found.phrases, discreetly=True),
    )
    closing = "\n\n".join(filter(None, blocks))
    left = Forget(title=GONE, details=closing, channel=write.channel, card=write.card)
    tx.update(approvals_table, approval.id, payload=left.stored(), hash="", outside=False)
    tx.update(outbox_table, own.id, payload=left.stored())
    return left


def _blank_in_chat_app(tx: Tx, piece: Row, subject: str) -> None:
    """A part without a body of its own is edited to the text that its message now has."""
    if not piece.external_id:
        return
    sent = {"state": piece.state, "external_id": piece.external_id, "receipt": "read"}
    tx.insert(parts, outbox_id=piece.outbox_id, body="", **sent)
    tx.update(outbox_table, piece.outbox_id, subject=subject)
    outbox.revise(tx, subject, "", in_passing=True)
    tx.update(outbox_table, piece.outbox_id, subject=None)  # No status follows on this card.


def _end_turn(tx: Tx) -> str:
    """It has the text before it, and could write it back."""
    if not (turn := runs.open_turn(tx)):
        return ""
    runs.end(tx, turn.id, "stopped")
    conversation.note_stopped(tx, turn.id)
    text = _("I stopped the answer I was working on. Ask again if you still need it.")
    return f"{text} {reports.already_done(tx, turn.id)}"
