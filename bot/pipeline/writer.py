"""An approved tool call goes back into the pipeline, where the one loop carries it out."""

from bot.agent.cards.proposal import RunTool
from bot.agent.incoming import InputKind, InputState
from config.core import Core
from config.tables import inbox
from guard.outcomes import Accepted, Attempt
from guard.payloads import Write


class ToolCallWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, RunTool)
        with self._core.write() as tx:
            if not tx.find(inbox, channel=write.channel, external_id=write.key):
                tx.insert(
                    inbox,
                    channel=write.channel,
                    external_id=write.key,
                    kind=InputKind.APPROVED_CALL,
                    text=write.model_dump_json(),
                    sent_at=write.asked_at,
                    received_at=write.asked_at,  # No sign of life, so it must open no window.
                    state=InputState.WAITING,
                )
        return Accepted()


WRITERS = {"pipeline": ToolCallWriter}
