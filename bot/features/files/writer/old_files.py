"""Deletes the old files and results that the owner has agreed to."""

from sqlalchemy import select

from bot.features.files import retention_card
from bot.features.files.writes import DeleteOldFiles
from bot.memory.forgetting import catalogue, kept, lineage, removal, retention, scrub
from bot.memory.forgetting.catalogue import ids, kind_of, refs_to
from config.core import Core
from config.tables import files, outbox
from guard.outcomes import Accepted, Attempt
from guard.payloads import Kind, Write


class OldFilesWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, DeleteOldFiles)
        with self._core.write() as tx:
            in_use = {needed for _ref, needed in catalogue.needs(tx)}
            made = lineage.derived(tx, [ref for ref in write.refs if kind_of(ref) != "file"])
            refs = {*write.refs, *refs_to("file", ids(made, "file"))} - in_use
            # A scan's pictures may be newer than it. What the owner was handed has its own age.
            copies = ids(lineage.derived(tx, refs_to("file", ids(refs, "file"))), "file")
            owners = tx.rows(select(files.c.id).where(kept.is_owners_file(tx)))
            handed = refs_to("file", (row.id for row in owners))
            refs |= refs_to("file", copies) - handed - in_use
            carrying = select(outbox.c.id).where(kept.CARRIED_FILE.in_(ids(refs, "file")))
            removal.erase(tx, refs | refs_to("outbox", (row.id for row in tx.rows(carrying))))
            scrub.request(tx)
            if write.more and not retention_card.open_card(tx):
                retention_card.ask_about_new(tx, Kind.REPLY)
        await retention.prune(self._core)  # The messages that stayed for their sake.
        return Accepted()
