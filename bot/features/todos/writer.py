"""Undo for to-dos, by the same path as every other Undo button."""

from bot.features.todos.writes import RestoreTodos
from config.core import Core
from config.i18n import _
from config.tables import todos
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write


class TodoWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, RestoreTodos)
        with self._core.write() as tx:
            rows = (tx.find(todos, id=todo_id) for todo_id, _state, _rank in write.after)
            now = tuple((row.id, row.state, row.rank) for row in rows if row)
            if now not in (write.after, write.before):
                return Failed("changed_meanwhile", _("Your to-dos have changed since."))
            for todo_id, state, rank in write.before:
                tx.update(todos, todo_id, state=state, rank=rank, done_at=None)
        return Accepted()


WRITERS = {"todos": TodoWriter}
