"""Writes for routines."""

from config.core import Core
from guard.outcomes import Accepted, Attempt
from guard.payloads import Write


class RoutineWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        return Accepted()

    async def has_arrived(self, write: Write) -> bool:
        return False
