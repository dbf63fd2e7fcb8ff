"""Telling a sheet's own totals and balances from the rows that they add up."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from bot.documents import values
from bot.documents.tables import Row
from bot.documents.values import Amount

_BALANCE = r"\w*saldo|\w*kontostand|übertrag|balance|(?:brought|carried) forward"
_TOTAL = rf"(?:sub-?)?total[es]?|totaal|sum|\w*summen?|(?:ins)?gesamt\w*|\w*ergebnis|{_BALANCE}"
_QUALIFIER = r"(?:grand|opening|closing|starting|ending|new|old|previous|final|alter|neuer) "
_MENTIONS = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
_IS_TOTAL = re.compile(rf"\W*(?:{_QUALIFIER})?(?:{_TOTAL})\W*", re.IGNORECASE)
_IS_BALANCE = re.compile(rf"\W*(?:{_QUALIFIER})?(?:{_BALANCE})(?: \w+ [\d./-]+)?\W*", re.IGNORECASE)
_ROUNDING = Decimal("0.02")


class Totals(NamedTuple):
    certain: set[int]
    doubtful: set[int]
    """Rows that may be either. They count, and are pointed out."""


def among(rows: Sequence[Row], amounts: Mapping[int, Amount]) -> Totals:
    """A label alone is not enough, since Total also sells petrol. Nor is adding up: 5, 5, 10."""
    found = Totals(set(), set())
    filled = Counter(index for row in rows for index, cell in enumerate(row.cells) if cell)
    usual = [index for index, count in filled.items() if count >= 0.6 * len(rows)]
    everything = sum((each.value for each in amounts.values()), Decimal())
    whole, block, terms = Decimal(), Decimal(), 0
    for index, row in enumerate(rows):
        gaps = sum(not row.cell(each) for each in usual)
        is_sparse = gaps > 0 and 3 * gaps >= len(usual)
        is_last = index + 1 == len(rows)
        ends_block = is_last or rows[index + 1].number > row.number + 1
        value = amounts[row.number].value if row.number in amounts else None
        sums = [block] * (terms > 0) + [whole] * bool(found.certain)
        if index == 0 and value:
            sums.append(everything - value)  # A total above its rows.
        if _MENTIONS.search("\t".join(row.cells)):
            is_dated = any(map(values.read_date, row.cells))
            is_named = any(map(_IS_TOTAL.fullmatch, row.cells))
            adds_up = value is not None and any(abs(value - each) <= _ROUNDING for each in sums)
            is_total = any(map(_IS_BALANCE.fullmatch, row.cells)) or (
                adds_up and (is_sparse or (is_last and terms > 1))
                if is_dated
                else adds_up
                or is_sparse
                or (is_named and (gaps or _IS_TOTAL.fullmatch(row.cells[0])))
            )
            is_doubtful = not is_dated or adds_up or (is_named and is_last)
        else:
            adds_up = bool(value) and value in sums and (terms > 1 or (is_last and terms == 0))
            is_total = adds_up and (is_sparse or (gaps > 0 and ends_block))
            is_doubtful = adds_up and (is_last or gaps > 0)
        if is_total:
            found.certain.add(row.number)
            block, terms = Decimal(), 0
        elif value is not None:
            whole, block, terms = whole + value, block + value, terms + 1
            if is_doubtful:
                found.doubtful.add(row.number)
    return found
