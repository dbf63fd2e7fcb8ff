"""Deletes the old files and results that the owner has agreed to."""

from sqlalchemy import select

from bot.features.files import kept, retention_card
from bot.features.files.writes import DeleteOldFiles
from bot.memory.forgetting import lineage, removal, retention, scrub
from bot.memory.forgetting.catalogue import ids, refs_to
from config.core import Core
from config.tables import outbox
from guard.outcomes import Accepted, Attempt
from guard.payloads import Kind, Write


class OldFilesWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, DeleteOldFiles)
        with self._core.write() as tx:
            in_use = refs_to("file", (file for _card, file in lineage.attached_to_drafts(tx)))
            made = lineage.derived(tx, refs_to("task", ids(write.refs, "task")))
            refs = {*write.refs, *refs_to("file", ids(made, "file"))} - in_use
            # A scan's pictures may be newer than it. What the owner was handed has its own age.
            copies = ids(lineage.derived(tx, refs_to("file", ids(refs, "file"))), "file")
            handed = refs_to("file", (row.id for row in tx.rows(kept.FILES)))
            refs |= refs_to("file", copies) - handed - in_use
            carrying = select(outbox.c.id).where(kept.CARRIED_FILE.in_(ids(refs, "file")))
            removal.erase(tx, refs | refs_to("outbox", (row.id for row in tx.rows(carrying))))
            scrub.request(tx)
            if write.more and not retention_card.open_card(tx):
                retention_card.ask_about_new(tx, Kind.REPLY)
        await retention.prune(self._core)  # The messages that stayed for their sake.
        return Accepted()
