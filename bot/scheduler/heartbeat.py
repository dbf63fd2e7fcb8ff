"""The heartbeat's clock. Four passes take turns, and one with nothing to do queues no job."""

from datetime import datetime, timedelta

from bot.features.alerts import inbox, overdue
from bot.features.oversight import maintenance
from bot.features.routines import own_work
from bot.features.watching import watches
from bot.scheduler import passes
from bot.scheduler.duty import Duty
from config.core import Tx

_COMMITMENTS_EVERY = timedelta(minutes=30)

_PASSES = (
    Duty(inbox.has_work, lambda tx: passes.queue(tx, "inbox")),
    Duty(watches.has_work, lambda tx: passes.queue(tx, "watch")),
    Duty(maintenance.has_work, maintenance.carry_out),
    Duty(own_work.has_work, own_work.carry_out),
)


class Heartbeat:
    """It keeps nothing that matters: after a restart every pass simply comes round once more."""

    def __init__(self) -> None:
        self._beat: int | None = None
        self._half_hour: int | None = None

    def due(self, tx: Tx) -> list[Duty]:
        duties = []
        if self._half_hour != (half_hour := _count(tx.now, _COMMITMENTS_EVERY)):
            self._half_hour = half_hour
            duties.append(Duty(overdue.has_work, overdue.carry_out))
        if minutes := tx.settings.heartbeat:
            beat = _count(tx.now, timedelta(minutes=minutes) / len(_PASSES))
            missed = (
                len(_PASSES) if self._beat is None else min(abs(beat - self._beat), len(_PASSES))
            )
            self._beat = beat
            duties += [_PASSES[(beat - back) % len(_PASSES)] for back in range(missed)]
        return duties


def _count(now: datetime, span: timedelta) -> int:
    return int(now.timestamp() // span.total_seconds())
