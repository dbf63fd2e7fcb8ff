"""How a feature declares its chat commands and buttons.

Their handlers run in the transaction that stores the input, so exactly once, and need no model.
Each returns its answer in Markdown, or None if it has posted one itself. A `UserError` takes back
what the handler did, and becomes the answer.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from config.core import Tx
from config.i18n import _
from config.tables import outbox
from guard.payloads import message_of
from guard.text import literal

_COMMAND = re.compile(r"\s*/([a-zA-Z_]+)(?:@\w+)?[.,:!?]?(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class ButtonHandler:
    """Handles the buttons whose data is `PREFIX:ID:CHOICE`."""

    prefix: str
    handle: Callable[[Tx, int, str], str | None]
    """Takes the id and the choice."""
    noted: bool = True
    """Whether the model is told of a tap that changed the button's message."""


def split_command(text: str) -> tuple[str, str]:
    """Return a command's name in lower case and the words after it. Both are "" for other text."""
    command = _COMMAND.fullmatch(text)
    return (command[1].lower(), (command[2] or "").strip()) if command else ("", "")


def stale_button(tx: Tx, subject: str | None = None) -> str:
    """Return the answer to a tap that no longer applies, with the status of its message."""
    shown = subject and tx.find(outbox, subject=subject)
    status = literal(message_of(shown).status) if shown else ""
    return f"{_('That button no longer applies, so I did nothing.')} {status}".strip()
