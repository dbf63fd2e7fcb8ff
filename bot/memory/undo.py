"""Undo for a change to memory."""

from bot.agent.cards.changes import Undo
from bot.memory import entries
from bot.memory.kinds import EntryState
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables.memory import memories

Standing = tuple[int, str, int | None]
"""An entry's id, its state, and the entry that replaced it."""


class RestoreMemories(Undo):
    action = "restore_memories"

    before: tuple[Standing, ...]
    after: tuple[Standing, ...]

    def apply(self, tx: Tx) -> None:
        rows = {standing[0]: tx.find(memories, id=standing[0]) for standing in self.before}
        now = {(row.id, row.state, row.replaced_by) for row in rows.values() if row}
        if not now <= {*self.before, *self.after}:
            raise UserError(_("That entry has changed since."))
        with tx.as_owner():
            for entry_id, state, replaced_by in self.before:
                if row := rows[entry_id]:
                    entries.move(tx, row, EntryState(state), "owner", replaced_by)
                    if row.state == EntryState.FADED:  # Or it would fade again tonight.
                        tx.update(memories, row.id, confirmed_at=tx.now)
