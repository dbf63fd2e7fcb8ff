"""Columns that complete an amount: its currency, or whether it is a debit or a credit."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bot.readers.documents import tables, values
from bot.readers.documents.tables import Row
from bot.readers.documents.values import Amount

_SIDES = {"S": "H", "SOLL": "HABEN", "DEBIT": "CREDIT", "DR": "CR", "D": "C", "AF": "BIJ"}
"""Marks for a debit, and for a credit."""
_SAMPLE = 200
_CURRENCY = ("currency", "währung", "waehrung")


class Completed(NamedTuple):
    amounts: dict[int, Amount]
    notes: list[str]
    """Which columns were applied, and which may apply too."""


def completed(
    amounts: Mapping[int, Amount], column: int, header: Row, rows: Sequence[Row]
) -> Completed:
    """Return the amounts of `column` with the signs and currencies that other columns give them."""
    rows = [row for row in rows if row.number in amounts]
    found = Completed(dict(amounts), [])
    if all(amount.value >= 0 for amount in amounts.values()):
        _sign(found, column, header, rows)
    if not any(map(values.is_currency, re.findall(r"\w+|\S", header.cell(column)))):
        _label(found, column, header, rows)
    return found


def _sign(found: Completed, column: int, header: Row, rows: Sequence[Row]) -> None:
    for index in _holding(header, rows, lambda mark: mark in {*_SIDES, *_SIDES.values()}):
        marks = {row.number: _code(row.cell(index)) for row in rows}
        seen, name = set(marks.values()), _named(header, index)
        if not (debit := next((it for it in _SIDES if {it, _SIDES[it]} <= seen), None)):
            continue
        # In "Amount, Dr/Cr, Balance" the mark belongs to what comes before it.
        is_taken = index > 0 and any(values.read_amount(row.cell(index - 1)) for row in rows)
        if index != column + 1 and (index != column - 1 or is_taken):
            found.notes.append(f"{name} tells debits from credits. If it applies, group by it.")
            continue
        for row, (value, unit) in found.amounts.items():
            found.amounts[row] = Amount(-value if marks[row] == debit else value, unit)
        odd = " Rows with another mark or none are positive." * (len(seen) > 2)
        found.notes.append(f"Debits are negative, going by {name}.{odd}")
        return


def _label(found: Completed, column: int, header: Row, rows: Sequence[Row]) -> None:
    holding = _holding(header, rows, values.is_currency)
    plain = [it for it in range(header.width) if header.cell(it).casefold() in _CURRENCY]
    own = column + 1 if column + 1 in holding else plain[0] if len(plain) == 1 else None
    for index in holding if own is None else [own]:
        units = {row.number: _code(row.cell(index)) for row in rows}
        name = _named(header, index)
        if len(set(units.values()) - {""}) < 2:
            continue
        if own is None:
            found.notes.append(f"{name} has several currencies. If they apply, group by it.")
            continue
        for row, (value, unit) in found.amounts.items():
            found.amounts[row] = Amount(value, unit or units[row])
        found.notes.append(f"Currencies are kept apart, going by {name}.")


def _holding(header: Row, rows: Sequence[Row], fits: Callable[[str], bool]) -> list[int]:
    """Return the columns in which most cells fit. One odd cell must not change a sum."""
    found = []
    for index in range(header.width):
        sample = islice(filter(None, (row.cell(index) for row in rows)), _SAMPLE)
        verdicts = [fits(_code(cell)) for cell in sample]
        if 2 * sum(verdicts) > len(verdicts):
            found.append(index)
    return found


def _code(cell: str) -> str:
    return values.unit(unicodedata.normalize("NFKC", cell[:20]).upper())


def _named(header: Row, index: int) -> str:
    return f'"{name}"' if (name := header.cell(index)) else f"column {tables.letter(index)}"
