"""The writers for workspace files, which replace only what was seen, and for old stored files."""

from pathlib import Path

from sqlalchemy import select

from bot.agent import folders, workspace
from bot.features.files import stored
from bot.features.files.writes import DeleteOldFiles, PutFile
from bot.memory.forgetting import catalogue, erasure, kept, lineage, retention, scrub
from bot.memory.forgetting.catalogue import ids, kind_of, refs_to
from config import disk
from config.core import Core
from config.tables import files, outbox
from guard.outcomes import Accepted, Attempt
from guard.payloads import Kind, Write, fingerprint


class WorkspaceWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, PutFile)
        return await folders.attempt(lambda: self._put(write), refused="refused_path")

    def _put(self, write: PutFile) -> Attempt:
        path = workspace.writable(self._core.home, write.path)
        present, _encoding = workspace.present_text(path)
        if present == write.text:
            return Accepted()
        if fingerprint(present) != write.replaces:
            return folders.changed_meanwhile()
        if write.text is None:
            path.unlink()
        else:
            _replace(path, write.text.encode(write.encoding))
        return Accepted()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = path.stat().st_mode & 0o666 if path.exists() else disk.PRIVATE
    with disk.drafted(path.with_name(f".{path.name}.draft"), content, mode) as draft:
        draft.replace(path)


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
            erasure.erase(tx, refs | refs_to("outbox", (row.id for row in tx.rows(carrying))))
            scrub.request(tx)
            if write.more and not stored.open_card(tx):
                stored.ask_about_new(tx, Kind.REPLY)
        await retention.prune(self._core)  # The messages that stayed for their sake.
        return Accepted()


WRITERS = {"workspace": WorkspaceWriter, "retention": OldFilesWriter}
