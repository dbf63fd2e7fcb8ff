"""Undo for watches and predictions."""

from bot.features.watching import predictions, watches
from bot.features.watching.writes import RestorePrediction, RestoreWatch
from config.core import Core, Tx
from config.errors import UserError
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write


class WatchWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        try:
            with self._core.write() as tx:
                _restore(tx, write)
        except UserError as problem:
            return Failed("changed_meanwhile", str(problem))
        return Accepted()


def _restore(tx: Tx, write: Write) -> None:
    if isinstance(write, RestoreWatch):
        row = watches.by_id(tx, write.id, even_removed=True)
        if write.hours:
            watches.resume(tx, row, write.hours, actor="owner")
        else:
            watches.remove(tx, row, actor="owner")
        return
    assert isinstance(write, RestorePrediction)
    row = predictions.by_id(tx, write.id, even_removed=True)
    (predictions.resume if write.standing else predictions.remove)(tx, row, actor="owner")


WRITERS = {"watching": WatchWriter}
