"""Undo for urgency rules and follow-ups, by the same path as every other Undo button."""

from bot.features.alerts import followups, urgency
from bot.features.alerts.writes import CancelFollowup, RemoveUrgencyRule
from config.core import Core
from guard.outcomes import Accepted, Attempt
from guard.payloads import Write


class HeartbeatWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        with self._core.write() as tx:
            if isinstance(write, RemoveUrgencyRule):
                urgency.remove(tx, write.rule_id)
            else:
                assert isinstance(write, CancelFollowup)
                followups.close(tx, write.followup_id, followups.State.CANCELLED)
        return Accepted()


WRITERS = {"heartbeat": HeartbeatWriter}
