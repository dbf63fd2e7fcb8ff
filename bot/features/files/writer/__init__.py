"""The workspace as an outside writer for the guard. It never replaces what it has not seen."""

from pathlib import Path

from bot.agent import folders, workspace
from bot.features.files.writer.old_files import OldFilesWriter
from bot.features.files.writes import PutFile
from config import disk
from config.core import Core
from guard.outcomes import Accepted, Attempt
from guard.payloads import Write, fingerprint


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


WRITERS = {"workspace": WorkspaceWriter, "retention": OldFilesWriter}
