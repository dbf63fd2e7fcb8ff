"""The card that asks whether old files may go."""

from bot.agent.cards.described import DescribedFace
from bot.agent.cards.view import Choice
from config.core import Row, Tx
from config.i18n import _
from guard.approvals import Stage
from guard.payloads import Described


class OldFilesFace(DescribedFace):
    """Here "Discard" would sound like deleting."""

    def choices(self, tx: Tx, write: Described) -> dict[Choice, str]:
        return {Choice.APPROVE: _("Delete"), Choice.DISCARD: _("Keep them")}

    def entered(self, tx: Tx, approval: Row, write: Described, stage: Stage) -> str | None:
        if stage in (Stage.DISCARDED, Stage.EXPIRED):
            return _("They stay.")
        return super().entered(tx, approval, write, stage)
