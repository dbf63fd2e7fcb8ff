"""Undo for watches and predictions."""

from bot.heartbeat import predictions, watch
from config.core import Core, Tx
from config.errors import Problem
from config.tables.watching import predictions as predictions_table
from config.tables.watching import watches
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write
from guard.writes.watching import RestorePrediction, RestoreWatch


class WatchWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        try:
            with self._core.write() as tx:
                _restore(tx, write)
        except Problem as problem:
            return Failed("changed_meanwhile", str(problem))
        return Accepted()


def _restore(tx: Tx, write: Write) -> None:
    if isinstance(write, RestoreWatch):
        if not (row := tx.find(watches, id=write.id)):
            raise watch.unknown(write.id)
        if write.hours:
            watch.resume(tx, row, write.hours, actor="owner")
        else:
            watch.remove(tx, row, actor="owner")
        return
    assert isinstance(write, RestorePrediction)
    if not (row := tx.find(predictions_table, id=write.id)):
        raise predictions.unknown(write.id)
    (predictions.resume if write.standing else predictions.remove)(tx, row, actor="owner")
