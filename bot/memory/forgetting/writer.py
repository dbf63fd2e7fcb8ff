"""Carries out a forgetting that the owner has tapped for."""

import asyncio
from contextlib import suppress
from functools import partial

from bot.agent import conversation, runs
from bot.agent.already_done import already_done
from bot.memory.forgetting import (
    card,
    catalogue,
    erasure,
    ledger,
    lineage,
    request,
    scrub,
    selection,
    since,
)
from bot.memory.forgetting.catalogue import rows_of
from bot.memory.forgetting.writes import GONE, Forget
from bot.system import fresh_reads
from config.core import Core, Tx
from config.i18n import _
from config.tables import ApprovalRow, PartRow, marks, parts
from config.tables import approvals as approvals_table
from config.tables import outbox as outbox_table
from guard import approvals, outbox
from guard import parts as stored_parts
from guard.outcomes import Accepted, Attempt
from guard.payloads import Kind, Message, Write

_SECONDS_FOR_SCRUBBING = 60


class ForgettingWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, Forget)
        if write.query:  # Otherwise only the end was cut off by a crash.
            frozen, in_files = await fresh_reads.in_thread(self._core, partial(_read, write))
            with self._core.write() as tx:
                write = _carry_out(tx, frozen, in_files)
        await self._wait_until_wiped()
        with self._core.write() as tx:
            busy = _(
                "My database is busy, so traces are still on disk. I keep trying to wipe them."
            )
            blocks = (
                write.details,
                busy if scrub.is_due(tx) else "",
                _("I am still taking it out of my automatic backups.")
                * scrub.backups_are_behind(tx),
            )
            message = Message(text="\n\n".join(filter(None, blocks)))
            key = f"forgotten:{_approval(tx, write).id}"
            outbox.post(tx, key, Kind.REPLY, message, channel=write.channel)
        return Accepted()

    async def _wait_until_wiped(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_SCRUBBING):
                async for _change in self._core.watch(marks):
                    with self._core.read() as tx:
                        if not (scrub.is_due(tx) or scrub.backups_are_behind(tx)):
                            return


def _approval(tx: Tx, write: Forget) -> ApprovalRow:
    """Return the write's approval. Its key differs if the card was shown again."""
    return next(row for row in approvals.under_way(tx) if row.payload.get("card") == write.card)


def _read(write: Forget, tx: Tx) -> tuple[Forget, str]:
    """Return the write with its items, and the words on the owner's files that still hold it."""
    if not write.last_ids:
        write = request.itemized(tx, write)
    return write, card.in_own_files(tx.home, selection.phrases_of(write), discreetly=True)


def _carry_out(tx: Tx, write: Forget, in_files: str) -> Forget:
    """Returns what is left of the write: the closing message, which is free of the text."""
    approval = _approval(tx, write)
    subject = f"approval:{approval.id}"
    outcome = since.work_out(tx, write, subject)
    own = tx.find(outbox_table, key=approvals.outbox_key(approval))
    assert own
    # These two are blanked below: the guard has yet to note that they were carried out.
    in_use = {subject, f"outbox:{own.id}", *lineage.parts_of(tx, [f"outbox:{own.id}"])}
    refs = outcome.going - in_use
    cards = lineage.forget_cards(tx, outcome.going)
    shown = rows_of(tx, lineage.derived(tx, cards), "outbox", "id", "action")
    copies = (row for row in shown if row.action == Message.action)
    ends = [piece for row in copies for piece in stored_parts.of(tx, row.id)[-1:]]
    unlisted = _(
        "Other things mention it but were not on the card, so they stay. /forget finds them."
    )
    blocks = [
        f"{_('Forgotten.')} {card.counts(refs)}",
        unlisted if outcome.unlisted else "",
        _withdrawn(tx, cards - {subject}, write),
        *(it.forget_elsewhere(tx, refs) for it in catalogue.records(tx) if it.forget_elsewhere),
    ]

    recorded = refs | {erasure.KEPT + ref for ref in outcome.kept}
    ledger.note_hashes(tx, recorded, (" ".join(phrase.words) for phrase in outcome.telling))
    erasure.forget(tx, recorded)
    for piece in ends:
        _blank_in_chat_app(tx, piece, subject)
    blocks += [_end_turn(tx), card.out_of_reach(tx), in_files]
    closing = "\n\n".join(filter(None, blocks))
    left = Forget(title=GONE, details=closing, channel=write.channel, card=write.card)
    tx.update(approvals_table, approval.id, payload=left.stored(), hash="", outside=False)
    tx.update(outbox_table, own.id, payload=left.stored())
    return left


def _withdrawn(tx: Tx, cards: set[str], write: Forget) -> str:
    waiting = (row for row in rows_of(tx, cards, "approval") if not row.settled_at)
    if all(row.payload.get("query") == write.query for row in waiting):
        return ""
    return _("Another card to forget something quoted it, so I withdrew that. Please ask again.")


def _blank_in_chat_app(tx: Tx, piece: PartRow, subject: str) -> None:
    """Have a sent card edited to its blanked text, by storing a part without a body."""
    if not piece.external_id:
        return
    sent = {"state": piece.state, "external_id": piece.external_id, "receipt": "read"}
    tx.insert(parts, outbox_id=piece.outbox_id, body="", **sent)
    tx.update(outbox_table, piece.outbox_id, subject=subject)
    outbox.revise(tx, subject, "", in_passing=True)
    tx.update(outbox_table, piece.outbox_id, subject=None)  # No status follows on this card.


def _end_turn(tx: Tx) -> str:
    """Stop the open turn, which has the text in view and could write it back."""
    if not (turn := runs.open_turn(tx)):
        return ""
    runs.end(tx, turn.id, "stopped")
    conversation.note_stopped(tx, turn.id)
    text = _("I stopped the answer I was working on. Ask again if you still need it.")
    return f"{text} {already_done(tx, turn.id)}"


WRITERS = {"forgetting": ForgettingWriter}
