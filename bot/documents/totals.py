"""Telling a sheet's own totals and balances from the rows that they add up."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from bot.documents import values
from bot.documents.tables import Row
from bot.documents.values import Amount

_BALANCE = r"\w*saldo|\w*kontostand|balance|(?:brought|carried) forward"
_TOTAL = (
    r"(?:sub-?)?total[es]?|totaal|sum|\w*summen?|(?:ins)?gesamt(?:betrag|kosten|ergebnis)?"
    rf"|ergebnis|übertrag|{_BALANCE}"
)
_QUALIFIER = r"(?:grand|opening|closing|starting|ending|new|old|previous|final|alter|neuer) "
_MENTIONS = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
_IS_TOTAL = re.compile(rf"\W*(?:{_QUALIFIER})?(?:{_TOTAL})\W*", re.IGNORECASE)
_IS_BALANCE = re.compile(rf"\W*(?:{_QUALIFIER})?(?:{_BALANCE})(?: \w+ [\d./-]+)?\W*", re.IGNORECASE)
_ROUNDING = Decimal("0.02")


class Totals(NamedTuple):
    certain: set[int]
    doubtful: set[int]
    """Rows that may be either. They count, and are pointed out."""


class _Signs(NamedTuple):
    off_by: Decimal | None
    """How far the row's amount is from a sum of other rows."""
    terms: int
    """Amounts since the last total."""
    gaps: float
    """The share of the usual cells that it lacks."""
    ends_block: bool


def among(rows: Sequence[Row], amounts: Mapping[int, Amount]) -> Totals:
    """Return the numbers of the rows that are totals, going by their labels, gaps and amounts."""
    found = Totals(set(), set())
    filled = Counter(index for row in rows for index, cell in enumerate(row.cells) if cell)
    usual = [index for index, count in filled.items() if count >= 0.6 * len(rows)]
    everything = sum((each.value for each in amounts.values()), Decimal())
    whole, block, terms = Decimal(), Decimal(), 0
    for index, row in enumerate(rows):
        value = amounts[row.number].value if row.number in amounts else None
        sums = [block] * (terms > 0) + [whole] * bool(found.certain)
        if index == 0 and value:
            sums.append(everything - value)  # A total above its rows.
        signs = _Signs(
            off_by=None if value is None else min((abs(value - it) for it in sums), default=None),
            terms=terms,
            gaps=sum(not row.cell(each) for each in usual) / max(1, len(usual)),
            ends_block=index + 1 == len(rows) or rows[index + 1].number > row.number + 1,
        )
        is_labelled = _MENTIONS.search("\t".join(row.cells))
        is_total = _by_label(row, signs) if is_labelled else _by_amount(row, signs)
        if is_total:
            found.certain.add(row.number)
            block, terms = Decimal(), 0
            continue
        if is_total is None:
            found.doubtful.add(row.number)
        if value is not None:
            whole, block, terms = whole + value, block + value, terms + 1
    return found


def _by_label(row: Row, signs: _Signs) -> bool | None:
    """None if in doubt. A word alone is not enough, since Total also sells petrol."""
    adds_up = signs.off_by is not None and signs.off_by <= _ROUNDING
    is_named = any(map(_IS_TOTAL.fullmatch, row.cells))
    if any(map(_IS_BALANCE.fullmatch, row.cells)):
        return True
    if _is_dated(row):
        if adds_up:
            return signs.gaps > 0 or signs.terms > 1 or None
        return None if is_named and signs.ends_block else False
    is_heading = is_named and (signs.gaps > 0 or bool(_IS_TOTAL.fullmatch(row.cells[0])))
    return adds_up or is_heading or signs.gaps >= 0.5 or None


def _by_amount(row: Row, signs: _Signs) -> bool | None:
    """None if in doubt. Adding up is not enough either: 5, 5, 10."""
    if signs.off_by != 0 or signs.terms == 1 or _is_dated(row):
        return False
    if signs.gaps >= 0.5 or (signs.gaps > 0 and signs.ends_block):
        return True
    return None if signs.gaps > 0 or signs.ends_block else False


def _is_dated(row: Row) -> bool:
    return any(map(values.read_date, row.cells))
