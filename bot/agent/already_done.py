"""Tells the owner what a run had already changed when it was stopped or failed."""

from bot.agent import transcript
from bot.agent.cards import board
from config.core import Tx
from config.i18n import _, ngettext
from config.tables import approvals, changes, outbox
from guard.payloads import message_of

_MOST_LISTED = 5


def already_done(tx: Tx, run_id: int) -> str:
    """List in a few lines what a run has changed. Empty if there is nothing to list.

    It never says that nothing changed: a tap or an earlier turn may just have changed something.
    """
    steps = transcript.of_run(tx, run_id)
    # By key, since a change that is stopped while it waits for its server has no receipt yet.
    keys = [f"call:{step.head.id}:{index}" for step in steps for index in range(len(step.calls))]
    made = [each for key in keys if (each := _made_by(tx, key))]
    # The reply is not marked as outside text, so it may quote none.
    lines = [f"- {line}" for line, outside in made if not outside][:_MOST_LISTED]
    if rest := len(made) - len(lines):
        text = ngettext(
            "- {count} change or card that has its own message",
            "- {count} changes or cards that have their own messages",
            rest,
        )
        lines.append(text.format(count=rest))
    return "\n".join([_("This had already happened:"), *lines]) if made else ""


def _made_by(tx: Tx, key: str) -> tuple[str, bool] | None:
    """Return a line for a call's change or card, and whether it holds outside text."""
    if card := tx.find(approvals, key=key):
        return _("Card made: {title}").format(title=board.title(card)), card.outside
    if change := tx.find(changes, key=key):
        line = change.text.partition("\n")[0].rstrip(":")
        if change.state == "pending":
            line = _("Still under way: {change}").format(change=line)
        return None if change.state in ("failed", "undone") else (line, change.outside)
    if row := tx.find(outbox, key=key):
        return message_of(row).text.partition("\n")[0], message_of(row).outside
    return None
