"""Telling a sheet's own totals and balances from the rows that they add up."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from bot.readers.documents import values
from bot.readers.documents.tables import Row
from bot.readers.documents.values import Amount

_BALANCE = r"\w*saldo|\w*kontostand|balance|(?:brought|carried) forward"
_TOTAL = (
    r"(?:sub-?)?total[es]?|totaal|sum|\w*summen?|(?:ins)?gesamt(?:betrag|kosten|ergebnis)?"
    rf"|ergebnis|übertrag|average|durchschnitt|mittelwert|{_BALANCE}"
)
_QUALIFIER = r"(?:grand|opening|closing|starting|ending|new|old|previous|final|alter|neuer) "
_MENTIONS = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
_IS_TOTAL = re.compile(rf"\W*(?:{_QUALIFIER})?(?:{_TOTAL})\W*", re.IGNORECASE)
_IS_BALANCE = re.compile(rf"\W*(?:{_QUALIFIER})?(?:{_BALANCE})(?: \w+ [\d./-]+)?\W*", re.IGNORECASE)
_ROUNDING = Decimal("0.02")
_FEW = 5


class Totals(NamedTuple):
    certain: set[int]
    doubtful: set[int]
    """Rows that may be either. They count, and are pointed out."""


class _Signs(NamedTuple):
    off_by: Decimal | None
    """How far the row's amount is from a sum of other rows."""
    terms: int
    """Amounts since the last total."""
    totals: int
    """Totals so far."""
    gaps: float
    """The share of the usual cells that it lacks."""
    ends_block: bool


def among(rows: Sequence[Row], amounts: Mapping[int, Amount]) -> Totals:
    """Return the numbers of the rows that are totals, going by their labels, gaps and amounts."""
    found = Totals(set(), set())
    upper = rows[: len(rows) // 2 + 1]  # In a short table, much of the rest may be totals.
    filled = Counter(index for row in upper for index, cell in enumerate(row.cells) if cell)
    usual = [index for index, count in filled.items() if count >= 0.6 * len(upper)]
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
            totals=len(found.certain),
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
    # A few amounts below the last total are often tax, a rest or other figures made from it.
    last = max(found.certain, default=0)
    below = [row for row in rows if row.number > last and row.number in amounts]
    if len(below) <= _FEW and 2 * len(below) < len(amounts):
        found.doubtful.update(row.number for row in below if not _is_dated(row))
    return found


def _by_label(row: Row, signs: _Signs) -> bool | None:
    """True for a labelled total, None if in doubt. The word is not enough: Total sells petrol."""
    adds_up = signs.off_by is not None and signs.off_by <= _ROUNDING
    is_named = any(map(_IS_TOTAL.fullmatch, row.cells))
    if any(map(_IS_BALANCE.fullmatch, row.cells)):
        # A payment may have "Balance" as its reference, beside a payee or a type.
        words = sum(len(cell) > len("EUR") and not values.is_value(cell) for cell in row.cells)
        return signs.gaps > 0 or words == 1 or not _is_dated(row) or None
    if _is_dated(row):
        if adds_up:
            return signs.gaps > 0 or signs.terms > 1 or None
        return None if is_named and signs.ends_block else False
    is_heading = is_named and (signs.gaps > 0 or bool(_IS_TOTAL.fullmatch(row.cells[0])))
    return adds_up or is_heading or signs.gaps >= 0.5 or None


def _by_amount(row: Row, signs: _Signs) -> bool | None:
    """True for an unlabelled total, None if in doubt. Adding up is not enough: 5, 5, 10."""
    if signs.off_by != 0 or (signs.terms == 1 and not signs.totals) or _is_dated(row):
        return False
    follows_totals = signs.terms == 0 and signs.totals > 1
    if follows_totals or signs.gaps >= 0.5 or (signs.gaps > 0 and signs.ends_block):
        return True
    return None if signs.gaps > 0 or signs.ends_block else False


def _is_dated(row: Row) -> bool:
    return any(map(values.read_date, row.cells))
