"""Saving a new USER.md."""

from bot.agent.cards import traces
from bot.agent.cards.proposal import Choice, Proposal
from bot.agent.cards.traces import Mention
from bot.agent.promises import ClaimKind
from config.core import Tx
from config.i18n import _
from config.tables import ApprovalRow
from guard.approvals import Stage
from guard.text import verbatim


class SaveProfile(Proposal):
    action, target, needs_approval, repeatable = "save_profile", "home", True, True
    proves = (ClaimKind.MEMORY,)
    label = staticmethod(lambda: _("Save USER.md"))
    reaches_out, ask_again_after_failure = False, False

    text: str
    replaces: str
    """The fingerprint of USER.md when this was proposed."""

    def card_title(self) -> str:
        return _("Notes about you for USER.md")

    def card_text(self, tx: Tx) -> str:
        heading = _("📝 **Save this as USER.md?** I read that file before every answer.")
        return f"{heading}\n\n{verbatim(self.text)}"

    def card_body(self) -> str:
        return self.text

    def choices(self, tx: Tx) -> dict[Choice, str]:
        return {Choice.APPROVE: _("Save"), Choice.EDIT: _("Edit"), Choice.DISCARD: _("Discard")}

    def on_stage(self, tx: Tx, approval: ApprovalRow, stage: Stage) -> str | None:
        return {Stage.APPROVED: _("Saving…"), Stage.DONE: _("✓ Saved.")}.get(stage)

    def mentions(self) -> list[Mention]:
        return traces.in_values(self.text)
