"""The card that offers a new USER.md."""

from bot.agent.cards.view import Choice
from config.core import Row, Tx
from config.i18n import _
from guard.approvals import Stage
from guard.payloads import SaveProfile
from guard.text import verbatim


class ProfileFace:
    ask_again_after_failure = False

    def title(self, write: SaveProfile) -> str:
        return _("Notes about you for USER.md")

    def text(self, tx: Tx, write: SaveProfile) -> str:
        heading = _("📝 **Save this as USER.md?** I read that file before every answer.")
        return f"{heading}\n\n{verbatim(write.text)}"

    def body(self, write: SaveProfile) -> str:
        return write.text

    def choices(self, tx: Tx, write: SaveProfile) -> dict[Choice, str]:
        return {Choice.APPROVE: _("Save"), Choice.EDIT: _("Edit"), Choice.DISCARD: _("Discard")}

    def attachment(self, tx: Tx, approval: Row, write: SaveProfile) -> None:
        return None

    def entered(self, tx: Tx, approval: Row, write: SaveProfile, stage: Stage) -> str | None:
        return {Stage.APPROVED: _("Saving…"), Stage.DONE: _("✓ Saved.")}.get(stage)
