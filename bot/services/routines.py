"""The folder of routines as an outside writer. It never replaces what it has not seen."""

import asyncio

from bot.routines import files
from config.core import Core
from config.errors import Problem
from config.i18n import _
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write, fingerprint
from guard.writes.routines import PutRoutine


class RoutineWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, PutRoutine)
        try:
            return await asyncio.to_thread(self._put, write)
        except Problem as problem:
            return Failed("unreadable", str(problem))
        except OSError as error:
            advice = _("I cannot write there ({cause}). Check the folder, its rights and the disk.")
            return Failed("not_writable", advice.format(cause=error.strerror))

    async def has_arrived(self, write: Write) -> bool:
        return False  # Never asked: putting a file is repeatable.

    def _put(self, write: PutRoutine) -> Attempt:
        home, path = self._core.home, files.path(write.file)
        present = files.read(home, write.file)
        if present == write.text:
            return Accepted()
        if fingerprint(present) != write.replaces:
            return Failed("changed_meanwhile", _("The file has changed since, so I left it alone."))
        if write.text is None:
            (home.path / path).unlink()
        else:
            (home.path / files.FOLDER).mkdir(mode=0o700, exist_ok=True)
            home.write(path, write.text)
        return Accepted()
