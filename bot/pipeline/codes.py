"""Typed codes, which stand in for buttons. Code reads them; no model ever sees one."""

import re
import secrets
from itertools import cycle, islice

from config.core import Row, Tx

# Letters and digits in turn make no word, and a slip of the thumb is unlikely to hit another code.
_ALPHABETS = ("ACDEFGHJKMNPQRTUVWXY", "34679")
_CODE = re.compile(r"\W*([a-z]\d[a-z]\d[a-z]\d)\W*", re.IGNORECASE | re.ASCII)


def issue(tx: Tx, button_data: str) -> str:
    while True:
        code = "".join(map(secrets.choice, islice(cycle(_ALPHABETS), 6)))
        if not tx.mark(f"code:{code}"):
            tx.set_mark(f"code:{code}", button_data)
            return code


def is_code(row: Row) -> bool:
    typed = not row.outside and _CODE.fullmatch(row.text)
    return bool(typed and set(typed[1].upper()) <= set("".join(_ALPHABETS)))


def button_data(tx: Tx, row: Row) -> str | None:
    typed = _CODE.fullmatch(row.text)
    return tx.mark(f"code:{typed[1].upper()}") if typed else None
