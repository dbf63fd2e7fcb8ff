"""Columns that complete an amount: its currency, or whether it is a debit or a credit."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.documents import tables, values
from bot.documents.tables import Row
from bot.documents.values import Amount

_SIDES = {"s": "h", "soll": "haben", "debit": "credit", "dr": "cr", "d": "c", "af": "bij"}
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
    others = {
        index: {row.cell(index) for row in rows} - {""}
        for index in range(header.width)
        if index != column
    }
    found = Completed(dict(amounts), [])
    if all(amount.value >= 0 for amount in amounts.values()):
        _sign(found, column, header, rows, others)
    if not any(map(values.is_currency, re.findall(r"\w+|\S", header.cell(column)))):
        _label(found, column, header, rows, others)
    return found


def _sign(
    found: Completed, column: int, header: Row, rows: Sequence[Row], others: Mapping[int, set[str]]
) -> None:
    for index, seen in others.items():
        marks = {each.lower() for each in seen}
        if not (debit := next((it for it in _SIDES if marks == {it, _SIDES[it]}), None)):
            continue
        # In "Amount, Dr/Cr, Balance" the mark belongs to what comes before it.
        is_taken = any(map(values.read_amount, others.get(index - 1, ())))
        if index == column + 1 or (index == column - 1 and not is_taken):
            for row in rows:
                if row.cell(index).lower() == debit:
                    value, unit = found.amounts[row.number]
                    found.amounts[row.number] = Amount(-value, unit)
            found.notes.append(f"Debits are negative, going by {_named(header, index)}.")
            return
        found.notes.append(
            f"{_named(header, index)} tells debits from credits. If it applies, group by it."
        )


def _label(
    found: Completed, column: int, header: Row, rows: Sequence[Row], others: Mapping[int, set[str]]
) -> None:
    holding = [it for it, seen in others.items() if seen and all(map(values.is_currency, seen))]
    plain = [it for it in holding if header.cell(it).casefold() in _CURRENCY]
    own = column + 1 if column + 1 in holding else plain[0] if len(plain) == 1 else None
    if own is None:
        found.notes.extend(
            f"{_named(header, index)} has several currencies. If they apply, group by it."
            for index in holding
            if len(others[index]) > 1
        )
    elif len(others[own]) > 1:
        for row in rows:
            value, unit = found.amounts[row.number]
            found.amounts[row.number] = Amount(value, unit or values.unit(row.cell(own)))
        found.notes.append(f"Currencies are kept apart, going by {_named(header, own)}.")


def _named(header: Row, index: int) -> str:
    return f'"{name}"' if (name := header.cell(index)) else f"column {tables.letter(index)}"
