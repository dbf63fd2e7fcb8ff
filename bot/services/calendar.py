from config.core import Core
from guard.outcomes import Attempt
from guard.payloads import Write


class CalendarWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        raise NotImplementedError

    async def has_arrived(self, write: Write) -> bool:
        return False
