"""Deletes the old files and results that the owner has agreed to."""

from sqlalchemy import select

from bot.kept_files import card, items
from bot.memory.forgetting import lineage, removal, retention, scrub
from bot.memory.forgetting.catalogue import ids, refs_to
from config.core import Core
from config.tables import outbox
from guard.outcomes import Accepted, Attempt
from guard.payloads import Kind, Write
from guard.writes.old_files import DeleteOldFiles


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
            handed = refs_to("file", (row.id for row in tx.rows(items.FILES)))
            refs |= refs_to("file", copies) - handed - in_use
            carrying = select(outbox.c.id).where(items.CARRIED_FILE.in_(ids(refs, "file")))
            removal.erase(tx, refs | refs_to("outbox", (row.id for row in tx.rows(carrying))))
            scrub.request(tx)
            if write.more and not card.open_card(tx):
                card.ask_about_new(tx, Kind.REPLY)
        await retention.prune(self._core)  # The messages that stayed for their sake.
        return Accepted()
