"""What a run has changed so far: to add up small changes, and to list them if it is cut off."""

from typing import TypeVar

from sqlalchemy import func, select

from bot.agent import transcript
from bot.agent.cards import board
from bot.agent.tool import Call, CallOutcome
from config.core import Tx
from config.i18n import _, ngettext
from config.tables import approvals, changes, outbox, tool_calls
from guard.payloads import Write, message_of, payload_from

W = TypeVar("W", bound=Write)

FEW = 5
"""So many of the owner's things of one kind may change in a run without the symmetry test."""
_MOST_LISTED = 5


def count(tx: Tx, call: Call) -> int:
    """Return how many of the run's calls of this tool have changed something."""
    made = select(func.count()).select_from(tool_calls)
    made = made.filter_by(run_id=call.run.id, tool=call.tool, outcome=CallOutcome.CHANGED)
    return int(tx.value(made))


def in_this_run(tx: Tx, call: Call, undo: type[W]) -> list[W]:
    """Return the Undo of each change of this type that the tool has made in this run."""
    made = (
        select(changes.c.undo)
        .join(tool_calls, tool_calls.c.key == changes.c.key)
        .where(tool_calls.c.tool == call.tool, tool_calls.c.run_id == call.run.id)
        .where(changes.c.state.in_(("pending", "done")))
    )
    writes = (payload_from(each["action"], each["payload"]) for (each,) in tx.rows(made) if each)
    return [write for write in writes if isinstance(write, undo)]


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
