"""The folder of routines as an outside writer. It never replaces what it has not seen."""

from bot.agent import folders
from bot.features.routines import files, register
from bot.features.routines.writes import PutRoutine
from config.core import Core
from guard.outcomes import Accepted, Attempt
from guard.payloads import Write, fingerprint


class RoutineWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, PutRoutine)
        attempt = await folders.attempt(lambda: self._put(write), refused="unreadable")
        with self._core.write() as tx:  # "Five times" counts from now, as the owner is told.
            register.refresh(tx)
        return attempt

    def _put(self, write: PutRoutine) -> Attempt:
        home, path = self._core.home, files.path(write.file)
        present = files.read(home, write.file)
        if present == write.text:
            return Accepted()
        if fingerprint(present) != write.replaces:
            return folders.changed_meanwhile()
        if write.text is None:
            (home.path / path).unlink()
        else:
            (home.path / files.FOLDER).mkdir(mode=0o700, exist_ok=True)
            home.write(path, write.text)
        return Accepted()


WRITERS = {"routines": RoutineWriter}
