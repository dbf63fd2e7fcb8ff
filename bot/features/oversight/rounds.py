"""When the base agents look: by code, in the main process. Only a finding wakes a model."""

from datetime import datetime

from bot.features.oversight import failures, findings, operations, security, supervisor
from bot.scheduler.duty import Duty
from config.core import Tx

_HOURLY = (operations, security, failures, findings)
_DAILY = (supervisor,)
_DAY_BEGINS = 5  # Before the morning briefing, which names the findings.


class Rounds:
    """A restart makes one more round, which finds nothing twice."""

    def __init__(self) -> None:
        self._hour: datetime | None = None
        self._day: int | None = None

    def due(self, tx: Tx) -> list[Duty]:
        hour = tx.now.replace(minute=0, second=0, microsecond=0)
        if hour == self._hour:
            return []
        day = tx.local().toordinal() - (tx.local().hour < _DAY_BEGINS)
        looking = (*_HOURLY, *(_DAILY if day != self._day else ()))
        self._hour, self._day = hour, day
        return [Duty(each.has_work, each.carry_out) for each in looking]
