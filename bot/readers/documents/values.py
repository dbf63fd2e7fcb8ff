"""Numbers and dates as sheets and banks write them. A whole column settles how to read a cell."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from babel.dates import get_month_names
from babel.numbers import list_currencies

Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]
DURATION = "h:mm:ss"
"""The unit of a length of time, whose value is in seconds."""

_SIGNS = r"(?:[A-Z]{0,2}\$|[€£¥₹₽₺₩₪])"
_AMOUNT = re.compile(
    rf"""(?P<open>\()?\ ?(?P<sign>[-+])?\ ?(?P<before>{_SIGNS}|[A-Z]{{3}}|S?[Ff]r\.|kr\.?)?\ ?
    (?P<inner>[-+(])?\ ?(?P<digits>[.,]?\d(?:[\d.,']|\ (?=\d))*)(?P<power>[eE][-+]?\d\d?(?!\d))?
    (?P<dash>(?<=[.,])--?)?\ ?(?P<last>[-+)])?\ ?(?P<after>{_SIGNS}|%|°?[^\W\d_]{{1,12}}\.?)?
    \ ?(?P<end>[-+)]|S|H|CR|DR)?""",
    re.VERBOSE,
)
_PLAIN = str.maketrans("−–—’\xa0\u202f\u2009", "---'   ", "\u200e\u200f")
_PLAIN |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # Full-width characters.
_OTHER_MARK: dict[Mark, str] = {".": ",", ",": "."}
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d\d)*(?:[{other}' ]\d{{3}})+)(?:[{mark}](\d*))?"
    )
    for mark, other in _OTHER_MARK.items()
}
_ACCOUNTING_ZERO = re.compile(rf"{_SIGNS} ?-|- ?{_SIGNS}")
_STORED = re.compile(r"=(-?\d+(?:\.\d+)?)(%?(?: [^\d]*|))")
_DURATION = re.compile(r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(?: ?h)?")
_CODES = {"€": "EUR", "EURO": "EUR", "£": "GBP", "US$": "USD", "FR.": "CHF", "SFR.": "CHF"}
_SIDES = {"S": True, "DR": True, "H": False, "CR": False}  # Debit or credit.

_TIME = r"(?:(?:T|,? +)\d\d?[:.]\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})(?:([-/.])(\d\d?)\2(\d\d?)|(\d\d)(\d\d)){_TIME}")
_WEEKDAY = r"(?:\w+\.?, |[A-Z][a-z]{1,2}\.? )?"
_YEAR_LAST = re.compile(rf"{_WEEKDAY}(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_NAMED = re.compile(
    rf"{_WEEKDAY}(?:(\d\d?)(?:\.|st|nd|rd|th)?[ /-]?([^\W\d]{{3,}})\.?,?[ /-]?"
    rf"|([^\W\d]{{3,}})\.? (\d\d?)(?:st|nd|rd|th)?,? )(\d{{4}}|\d\d){_TIME}"
)
_DOTTED = re.compile(r"\D*\d+\.")
_LONGEST = 60


class Amount(NamedTuple):
    value: Decimal
    unit: str


class AmbiguousCellError(Exception):
    """Holds the row of a cell that can be read in two ways, and what kind of cell it is."""


def amounts(cells: Mapping[int, str], mark: Mark | None) -> dict[int, Amount]:
    """Return the numbers in a column, by row. `mark` is its decimal mark, if somebody has said."""
    readings = {row: read_amount(cell) for row, cell in cells.items()}
    if not mark:
        # A number that the workbook stores as one says nothing of how text was typed.
        typed = (each for row, each in readings.items() if not cells[row].startswith("="))
        shown = {next(iter(each)) for each in typed if len(each) == 1}
        mark = shown.pop() if len(shown) == 1 else None
    found = {}
    for row, each in readings.items():
        if len(set(each.values())) == 1:
            found[row] = next(iter(each.values()))
        elif each and not mark:
            raise AmbiguousCellError(row, "number")
        elif each and mark:
            found[row] = each[mark]
    return found


def read_amount(cell: str) -> dict[Mark, Amount]:
    """Return what a cell means with each decimal mark that makes a number of it."""
    if stored := _STORED.fullmatch(cell):
        return dict.fromkeys(_DIGITS, Amount(Decimal(stored[1]), unit(stored[2].strip())))
    if len(cell) > _LONGEST:
        return {}
    # Exports put an apostrophe before what could be taken for a formula.
    cell = " ".join(cell.translate(_PLAIN).removeprefix("'").split())
    if _ACCOUNTING_ZERO.fullmatch(cell):
        cell = cell.replace("-", "0")
    if time := _DURATION.fullmatch(cell):
        seconds = Decimal(int(time[2]) * 3600 + int(time[3]) * 60 + int(time[4] or 0))
        return dict.fromkeys(_DIGITS, Amount(-seconds if time[1] else seconds, DURATION))
    if not (parts := _AMOUNT.fullmatch(cell)):
        return {}
    before, after, side = parts["before"] or "", parts["after"] or "", parts["end"]
    if after in _SIDES and not side:
        after, side = "", after
    signs = "".join(parts[name] or "" for name in ("open", "sign", "inner", "last", "end"))
    is_word = before.isupper() and before.isalpha() and before not in _currencies()
    if is_word or signs.count("(") != signs.count(")") or signs.count("-") > 1:
        return {}
    minus = "-" * ("-" in signs or "(" in signs or _SIDES.get(side, False))
    found: dict[Mark, Amount] = {}
    for mark, form in _DIGITS.items():
        if digits := form.fullmatch(parts["digits"]):
            whole = re.sub(r"\D", "", digits[1]) or "0"
            number = Decimal(f"{minus}{whole}.{digits[2] or ''}{parts['power'] or ''}")
            found[mark] = Amount(number, unit(after or before))
    return found


def unit(written: str) -> str:
    """Return a unit in one spelling, so that € and EUR add up."""
    return _CODES.get(written.upper(), written.rstrip("."))


def is_currency(text: str) -> bool:
    return text in _currencies() or bool(re.fullmatch(f"{_SIGNS}|kr|zł|Kč|Ft", text))


def dates(cells: Mapping[int, str], order: Order | None) -> dict[int, date]:
    """Return the dates in a column, by row. `order` is given if somebody has said."""
    readings = {
        cell: read_date(cell) or _serial(cell) or read_date(f"{cell}-01")  # Or a month, 2026-03.
        for cell in set(cells.values())
    }
    if not order:
        shown = {next(iter(each)) for each in readings.values() if len(each) == 1}
        if not shown and all(_DOTTED.match(it) for it in readings if _has_two(readings[it])):
            shown = {"dmy"}  # Where dates are written with dots, the day comes first.
        order = shown.pop() if len(shown) == 1 else None
    found = {}
    for row, cell in cells.items():
        if each := readings[cell]:
            if not _has_two(each):
                found[row] = next(iter(each.values()))
            elif order:
                found[row] = each[order]
            else:
                raise AmbiguousCellError(row, "date")
    return found


def read_date(cell: str) -> dict[Order, date]:
    """Return what a cell means in each order of day and month that makes a date of it."""
    cell, tries = cell.removeprefix("=")[:_LONGEST], []
    if parts := _YEAR_FIRST.fullmatch(cell):
        tries = [(parts[1], parts[3] or parts[5], parts[4] or parts[6])] * 2
    elif parts := _YEAR_LAST.fullmatch(cell):
        tries = [(parts[4], parts[3], parts[1]), (parts[4], parts[1], parts[3])]
    elif parts := _NAMED.fullmatch(cell):
        month = _months().get((parts[2] or parts[3]).lower(), 0)
        tries = [(parts[5], str(month), parts[1] or parts[4])] * 2
    found: dict[Order, date] = {}
    orders: Iterable[Order] = ("dmy", "mdy")
    for order, numbers in zip(orders, tries, strict=False):
        year, month, day = map(int, numbers)
        with suppress(ValueError):
            found[order] = date(year + (year < 100) * (2000 if year < 69 else 1900), month, day)
    return found


def is_value(cell: str) -> bool:
    return bool(read_amount(cell) or read_date(cell))


def _serial(cell: str) -> dict[Order, date]:
    """Read Excel's count of days, which is what a date without a format shows."""
    if not (days := re.fullmatch(r"=?([2-7]\d{4})(?:[.,]\d+)?", cell)):
        return {}
    day = date(1899, 12, 30) + timedelta(int(days[1]))
    return {"dmy": day, "mdy": day}


def _has_two(readings: Mapping[Order, date]) -> bool:
    return len(set(readings.values())) > 1


@cache
def _currencies() -> set[str]:
    return list_currencies()


@cache
def _months() -> dict[str, int]:
    return {"sept": 9, "mrz": 3} | {
        name.lower().rstrip("."): number
        for language in ("fr", "es", "it", "nl", "de", "en")
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    }
