"""The card of any write that describes itself."""

from bot.agent.cards.view import Choice
from config.core import Row, Tx
from config.i18n import _
from guard.approvals import Stage
from guard.payloads import Described, RunTool


class DescribedFace:
    ask_again_after_failure = True

    def title(self, write: Described) -> str:
        return write.title

    def text(self, tx: Tx, write: Described) -> str:
        return f"{write.title}\n\n{write.details}".strip()

    def body(self, write: Described) -> str:
        return write.details

    def choices(self, tx: Tx, write: Described) -> dict[Choice, str]:
        return {Choice.APPROVE: write.verb or _("Approve"), Choice.DISCARD: _("Discard")}

    def attachment(self, tx: Tx, approval: Row, write: Described) -> None:
        return None

    def entered(self, tx: Tx, approval: Row, write: Described, stage: Stage) -> str | None:
        done = _("✓ Approved.") if isinstance(write, RunTool) else _("✓ Done.")
        return {Stage.APPROVED: _("Working on it…"), Stage.DONE: done}.get(stage)
