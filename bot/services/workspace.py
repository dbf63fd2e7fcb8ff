"""The workspace as an outside writer for the guard. It never replaces what it has not seen."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from bot import workspace
from config.core import Core
from config.errors import Problem
from config.i18n import _
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write, fingerprint
from guard.writes.workspace import PutFile


class WorkspaceWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, PutFile)
        try:
            return await asyncio.to_thread(self._put, write)
        except Problem as problem:
            return Failed("refused_path", str(problem))
        except OSError as error:
            advice = _("I cannot write there ({cause}). Check the folder, its rights and the disk.")
            return Failed("not_writable", advice.format(cause=error.strerror))

    async def has_arrived(self, write: Write) -> bool:
        return False  # Never asked: putting a file is repeatable.

    def _put(self, write: PutFile) -> Attempt:
        path = workspace.writable(self._core.home, write.path)
        present = workspace.present_text(path)
        if present == write.text:
            return Accepted()
        if fingerprint(present) != write.replaces:
            return Failed("changed_meanwhile", _("The file has changed since, so I left it alone."))
        if write.text is None:
            path.unlink()
        else:
            _replace(path, write.text.encode())
        return Accepted()


def _replace(path: Path, content: bytes) -> None:
    """In one step, so that a crash leaves the old text or the new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(path.stat().st_mode & 0o666)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
