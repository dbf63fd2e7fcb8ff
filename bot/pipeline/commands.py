"""Finds the command that the owner typed among those that the features declare, and runs it."""

from difflib import get_close_matches

from sqlalchemy import select

from bot.agent.feature import features
from bot.agent.handlers import Command, InputHandler, pass_to_model, split_command
from bot.agent.incoming import InputState
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow, inbox
from guard.text import literal

_BUTTON_NAMES = ("undo", "done", "snooze", "send", "approve", "edit", "discard")


def by_name(tx: Tx) -> dict[str, Command]:
    """Return every command under its name and its aliases."""
    declared = (command for feature in features(tx) for command in feature.commands)
    return {name: command for command in declared for name in command.names}


def is_command(tx: Tx, row: InboxRow) -> bool:
    """True for a command, known or not. An edit is none, nor is the rest of a split paste."""
    if row.outside or row.edit_of or not (name := split_command(row.text)[0]):
        return False
    pasting = select(inbox.c.id).where(
        inbox.c.state == InputState.WAITING, inbox.c.wait_until > tx.now
    )
    return name in by_name(tx) or not tx.value(pasting)


def handle(tx: Tx, row: InboxRow) -> str | None:
    name, words = split_command(row.text)
    if not (command := by_name(tx).get(name)):
        raise UserError(_unknown(tx, name))
    answer = command.handle(tx, row, words)
    if words and not command.takes_words:
        unheeded = _("/{name} takes no further words, so I have not acted on them.")
        return "\n\n".join(filter(None, (answer, unheeded.format(name=command.name))))
    return answer


def prepare(tx: Tx, row: InboxRow) -> InputHandler:
    """Do the reading for a deferred command. `tx` holds no lock, and must not write."""
    name, words = split_command(row.text)
    if not ((command := by_name(tx).get(name)) and command.prepare):
        return pass_to_model  # It was edited while it waited.
    return command.prepare(tx, row, words)


def _unknown(tx: Tx, name: str) -> str:
    if name in _BUTTON_NAMES:
        return _("That is a button, not a command. You find it under the message it belongs to.")
    listed = {typed: command.name for typed, command in by_name(tx).items() if command.help}
    if near := get_close_matches(name, listed, n=2, cutoff=0.75):
        meant = _(" or ").join(dict.fromkeys(f"/{listed[each]}" for each in near))
        text = _("I do not know /{name}. Did you mean {commands}?")
        return text.format(name=literal(name), commands=meant)
    return _("I do not know /{name}. /help lists the commands.").format(name=literal(name))
