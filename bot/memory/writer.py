"""Undo for memory, by the same path as every other Undo button."""

from bot.memory import entries, owner
from bot.memory.kinds import State
from bot.memory.writes import RestoreMemories
from config.core import Core
from config.i18n import _
from config.tables.memory import memories
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write


class MemoryWriter:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, RestoreMemories)
        with self._core.write() as tx, owner.acts(tx):
            rows = {standing[0]: tx.find(memories, id=standing[0]) for standing in write.before}
            now = {(row.id, row.state, row.replaced_by) for row in rows.values() if row}
            if not now <= {*write.before, *write.after}:
                return Failed("changed_meanwhile", _("That entry has changed since."))
            for entry_id, state, replaced_by in write.before:
                if row := rows[entry_id]:
                    entries.move(tx, row, State(state), "owner", replaced_by)
                    if row.state == State.FADED:  # Or it would fade again tonight.
                        tx.update(memories, row.id, confirmed_at=tx.now)
        return Accepted()


WRITERS = {"memory": MemoryWriter}
