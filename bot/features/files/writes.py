"""Writes to the workspace folder, and deleting files that have outlasted retention."""

from bot.agent.cards.proposal import Choice, Described
from config.core import Tx
from config.i18n import _
from config.tables import ApprovalRow
from guard.approvals import Stage
from guard.payloads import Write


class PutFile(Write):
    action, target, needs_approval, repeatable = "put_workspace_file", "workspace", False, True
    label = staticmethod(lambda: _("Change a file in the workspace"))
    reaches_out = False

    path: str
    text: str | None
    """None removes the file, which only Undo does."""
    replaces: str
    """The fingerprint of the text, or of None, that must still be there."""
    encoding: str = "utf-8"


class DeleteOldFiles(Described):
    action, target, needs_approval, repeatable = "delete_old_files", "retention", True, True
    label = staticmethod(lambda: _("Delete old files"))
    reaches_out = False

    refs: tuple[str, ...]
    """Exactly those that the card lists, as `file:3` or `task:5`."""
    more: bool = False
    """Further ones did not fit on the card."""

    def choices(self, tx: Tx) -> dict[Choice, str]:
        # "Discard" would sound like deleting.
        return {Choice.APPROVE: _("Delete"), Choice.DISCARD: _("Keep them")}

    def on_stage(self, tx: Tx, approval: ApprovalRow, stage: Stage) -> str | None:
        if stage in (Stage.DISCARDED, Stage.EXPIRED):
            return _("They stay.")
        return super().on_stage(tx, approval, stage)
