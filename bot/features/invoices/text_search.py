"""Whether a value really stands in a text, and whether it could be read another way there."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from functools import cache

from babel.dates import get_month_names
from babel.numbers import get_currency_name, get_currency_symbol, is_currency

from bot.features.invoices.fields import Fields, folded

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
_MINUS_BEFORE = re.compile(r"(?<![\w,.-])[-−–](?:[A-Z]{0,3}[$€£¥] ?|[A-Z]{3} ?)?$|[A-Z]{3}[-−–]$")
_MINUS_AFTER = re.compile(r"[-−–](?![\w-])| ?CR\b")
_CODE_BEFORE = re.compile(r"\b([A-Z]{3}) ?[-−–$€£¥]{0,2} ?$")
_CODE_AFTER = re.compile(r" ?[$€£¥]? ?\(?([A-Z]{3})\b")
_OTHER_DOLLARS = ("AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "TWD")
_BESIDE = 8


@dataclass(frozen=True)
class Printed:
    """A figure on the page, with the few characters on either side of it."""

    readings: set[Decimal]
    """All that it can mean: `1.234` has two readings, `1.234,00` has one."""
    has_cents: bool
    before: str
    after: str

    @property
    def negative(self) -> bool:
        return bool(_MINUS_BEFORE.search(self.before) or _MINUS_AFTER.match(self.after))

    @property
    def bracketed(self) -> bool:
        return bool(re.search(r"\([$€£¥]?$", self.before)) and self.after.startswith(")")

    @property
    def currencies(self) -> set[str]:
        beside = _CODE_BEFORE.search(self.before), _CODE_AFTER.match(self.after)
        return {match[1] for match in beside if match and is_currency(match[1])}


class Support(Enum):
    CLEAR = auto()
    AMBIGUOUS = auto()
    ABSENT = auto()


def support(fields: Fields, name: str, text: str) -> Support:
    value = getattr(fields, name)
    text = _one_line(text)
    if isinstance(value, Decimal):
        return _among(abs(value), [each.readings for each in amounts(text)])
    if isinstance(value, date):
        return _among(value, list(_dates(text)))
    found: object
    if name == "currency":
        found = _is_in(value, fields.amount, text)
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


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _is_in(currency: str, amount: Decimal | None, text: str) -> bool:
    """True if the text has this currency: by a code at the amount, else any code, else a symbol."""
    places = [each for each in amounts(text) if amount and abs(amount) in each.readings]
    if beside := {code for each in places for code in each.currencies}:
        return currency in beside
    if re.search(rf"(?<![a-z]){currency}(o|os)?(?![a-z])", text, re.I):
        return True
    symbol = get_currency_symbol(currency, "en")
    return symbol in text and not (symbol == "$" and _names_another_dollar(text))


def _names_another_dollar(text: str) -> bool:
    return bool(re.search(r"\b(?!US)[A-Z]{1,3}\$", text)) or any(
        re.search(rf"\b({code}\b|(?i:{get_currency_name(code, locale='en')}))", text)
        for code in _OTHER_DOLLARS
    )


def amounts(text: str) -> Iterator[Printed]:
    """Yield every number that is not part of a date, in the order of the text."""
    text = _ISO_DATE.sub(";", _NUMERIC_DATE.sub(";", _one_line(text)))
    for match in _FIGURE.finditer(text):
        # A space may group thousands, or stand between two columns.
        for written in dict.fromkeys([match[0], *match[0].split()]):
            start = match.start() + match[0].rindex(written)
            end = start + len(written)
            yield Printed(
                _readings(written),
                has_cents=bool(re.search(r"[.,]\d\d$", written)),
                before=text[max(start - _BESIDE, 0) : start],
                after=text[end : end + _BESIDE],
            )


def _readings(written: str) -> set[Decimal]:
    return {
        Decimal(re.sub(rf"[^\d{mark}]", "", written).replace(mark, "."))
        for mark, group in (".,", ",.")
        if re.fullmatch(
            rf"(\d+|[1-9]\d{{0,2}}([{group}'’ ]\d{{2,3}})*[{group}'’ ]\d{{3}})([{mark}]\d+)?",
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
