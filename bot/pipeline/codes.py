"""Typed codes, which stand in for buttons. Code reads them; no model ever sees one."""

import re
import secrets
from itertools import cycle, islice

from bot.agent.incoming import InputKind
from config.core import Tx
from config.tables import InboxRow

# Letters and digits in turn make no word, and a slip of the thumb is unlikely to hit another code.
_ALPHABETS = ("ACDEFGHJKMNPQRTUVWXY", "34679")
_CODE = re.compile("".join(f"[{alphabet}]" for alphabet in _ALPHABETS * 3), re.IGNORECASE)
_AROUND = " \t\n*_`.!"
_MOST_LOOKED_UP = 20


def issue(tx: Tx, button_data: str) -> str:
    """Return a new code that stands for this button."""
    while True:
        code = "".join(map(secrets.choice, islice(cycle(_ALPHABETS), 6)))
        if not tx.mark(f"code:{code}"):
            tx.set_mark(f"code:{code}", button_data)
            return code


def is_code(tx: Tx, row: InboxRow) -> bool:
    """True for a code, also for a real one among other words: none may reach a model."""
    if row.outside and row.kind != InputKind.RECOVERED:
        return False
    mentioned = _CODE.findall(row.text)[:_MOST_LOOKED_UP]
    return _alone(row) is not None or any(tx.mark(f"code:{code.upper()}") for code in mentioned)


def button_data(tx: Tx, row: InboxRow) -> str | None:
    """Return the button of a code sent by itself. "not K7Q4M9!" is the opposite of a tap."""
    code = _alone(row)
    return tx.mark(f"code:{code}") if code else None


def _alone(row: InboxRow) -> str | None:
    typed = _CODE.fullmatch(row.text.strip(_AROUND))
    return typed[0].upper() if typed else None
