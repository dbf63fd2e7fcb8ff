"""Whether a value really stands in a text, and whether it could be read another way there."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from functools import cache

from babel.dates import get_month_names
from babel.numbers import get_currency_symbol

from bot.invoices.figures import Figures, folded

_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "nl")
_FIGURE = re.compile(r"(?<![\d.,'’])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,'’]\d+)*")
_ISO_DATE = re.compile(r"(?<!\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH = r"\b(?P<month>[^\W\d]{3,10})"
_WORDED_DATES = (
    re.compile(rf"{_DAY}[ .-]+(?:de |of )?{_MONTH}[ .,-]+(?:de )?(?P<year>\d{{4}})"),
    re.compile(rf"{_MONTH}[ .]+{_DAY}[ ,]+(?P<year>\d{{4}})"),
)


class Support(Enum):
    CLEAR = auto()
    AMBIGUOUS = auto()
    ABSENT = auto()


def support(figures: Figures, name: str, text: str) -> Support:
    value = getattr(figures, name)
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if isinstance(value, Decimal):
        return _among(abs(value), list(_amounts(text)))
    if isinstance(value, date):
        return _among(value, list(_dates(text)))
    found: object
    if name == "currency":
        symbol = get_currency_symbol(value, "en")
        found = symbol in text or re.search(rf"(?<![a-z]){value}(o|os)?(?![a-z])", text, re.I)
    elif name == "number":  # PDFs scatter spaces, but a part of a longer number is no match.
        spaced = " ?".join(map(re.escape, unicodedata.normalize("NFKC", value).replace(" ", "")))
        found = re.search(rf"(?<!\w)(?<!\w[-/]){spaced}(?![-/.,]\d|\w)", text, re.I)
    else:
        found = bool(folded(value)) and folded(value) in folded(text)
    return Support.CLEAR if found else Support.ABSENT


def _among(value: object, readings: list[set[Decimal]] | list[set[date]]) -> Support:
    counts = [len(each) for each in readings if value in each]
    if not counts:
        return Support.ABSENT
    return Support.CLEAR if 1 in counts else Support.AMBIGUOUS


def _amounts(text: str) -> Iterator[set[Decimal]]:
    """All that each figure can mean: `1.234` has two readings, `1.234,00` has one."""
    text = _ISO_DATE.sub(";", _NUMERIC_DATE.sub(";", text))
    for figure in _FIGURE.findall(text):
        # A space may group thousands, or stand between two columns.
        for written in {figure, *figure.split()}:
            yield {
                Decimal(re.sub(rf"[^\d{mark}]", "", written).replace(mark, "."))
                for mark, group in (".,", ",.")
                if re.fullmatch(
                    rf"(\d+|[1-9]\d{{0,2}}([{group}'’ ]\d{{2,3}})*[{group}'’ ]\d{{3}})"
                    rf"([{mark}]\d+)?",
                    written,
                )
            }


def _dates(text: str) -> Iterator[set[date]]:
    for year, month, day in _ISO_DATE.findall(text):
        yield _valid(year, month, day)
    for pattern in _WORDED_DATES:
        for match in pattern.finditer(text):
            yield _valid(match["year"], _months().get(folded(match["month"]), 0), match["day"])
    either_way = []
    for first, mark, second, year in _NUMERIC_DATE.findall(text):
        if mark == ".":  # With dots, the day comes first.
            yield _valid(year, second, first)
        else:
            either_way.append((_valid(year, second, first), _valid(year, first, second)))
    # One date such as 25/03/2026 settles the order for the others.
    orders = {bool(dmy) for dmy, mdy in either_way if bool(dmy) != bool(mdy)}
    for dmy, mdy in either_way:
        yield dmy if orders == {True} else mdy if orders == {False} else dmy | mdy


def _valid(year: str, month: str | int, day: str) -> set[date]:
    with suppress(ValueError):
        return {date(int(year) + 2000 * (len(year) == 2), int(month), int(day))}
    return set()


@cache
def _months() -> dict[str, int]:
    return {
        folded(name): number
        for language in _LANGUAGES
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }
