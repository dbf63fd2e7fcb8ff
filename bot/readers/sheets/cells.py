"""The text of a workbook: each cell as a person sees it, each row on the line of its number."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache
from typing import NamedTuple

from bot.readers.contents import HIDDEN_ROW, Document, document

# In a number format: "quoted text", an \escaped character, [$€-407], [Red] and padding.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|([$€£¥])')
_MOST_EMPTY_LINES = 5
MOST_COLUMNS = 16_384

Cell = tuple[object, str]
"""A value and its number format, in Excel's notation."""
EMPTY: Cell = (None, "")


class Row(NamedTuple):
    number: int
    """From 1."""
    cells: Sequence[Cell]
    is_hidden: bool = False
    merged: Mapping[int, int] = {}
    """For each cell that is merged downwards, by its index, how many more rows it covers."""


class Sheet(NamedTuple):
    name: str
    is_hidden: bool
    rows: Iterable[Row]
    """Empty ones may be left out."""


def workbook(sheets: Iterable[Sheet]) -> Document:
    exact = []

    def shown_lines() -> Iterator[str]:
        for shown, unrounded in _lines(sheets):
            exact.append(unrounded)
            yield shown

    text = document(shown_lines()).text
    return Document(text, exact="\n".join(exact).strip("\n"))


def _lines(sheets: Iterable[Sheet]) -> Iterator[tuple[str, str]]:
    for name, is_hidden, rows in sheets:
        heading, last = f"\n[Sheet: {' '.join(name.split())}{' (hidden)' * is_hidden}]\n", 0
        for number, cells, is_row_hidden, _merged in _with_merged_labels(rows):
            texts = [_texts(*cell) for cell in cells]
            if shown := "\t".join(each for each, _exact in texts).rstrip("\t"):
                gap = number - last - 1
                lead = heading + ("\n" * gap if gap <= _MOST_EMPTY_LINES else f"[Row {number}]\n")
                lead += HIDDEN_ROW * is_row_hidden
                yield lead + shown, lead + "\t".join(each for _shown, each in texts).rstrip("\t")
                heading, last = "", number


def _with_merged_labels(rows: Iterable[Row]) -> Iterator[Row]:
    """Repeat a merged label or date in each row that it covers. A number must count only once."""
    labels: dict[int, tuple[Cell, int]] = {}
    for row in rows:
        labels = {index: it for index, it in labels.items() if it[1] >= row.number}
        if labels and any(value not in (None, "") for value, _format in row.cells):
            cells = [*row.cells, *[EMPTY] * (max(labels) + 1 - len(row.cells))]
            for index, (cell, _last) in labels.items():
                cells[index] = cell if cells[index][0] in (None, "") else cells[index]
            yield row._replace(cells=cells)
        else:
            yield row
        for index, more in row.merged.items():
            if more and index < len(row.cells) and isinstance(row.cells[index][0], str | date):
                labels[index] = row.cells[index], row.number + more


def _texts(value: object, number_format: str) -> tuple[str, str]:
    """Return the cell for `Document.text` and for `Document.exact`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, number_format)
    return (text := _text(value)), text


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return str(value.replace(microsecond=0)).removesuffix(":00")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return re.sub(r"[\t\r\n]+", " ", str(value))


def _number(value: float, number_format: str) -> tuple[str, str]:
    """Format a number as Excel does, but without thousands separators, which are ambiguous."""
    width, decimals, suffix = _format(number_format)
    # Excel keeps 15 digits.
    number = Decimal(f"{value * (100 if suffix.startswith('%') else 1):.15g}")
    shown = exact = f"{number:f}"
    if width:
        with localcontext(rounding=ROUND_HALF_UP):
            shown = f"{number:z.{decimals}f}".zfill(width)
    return shown + suffix, f"={shown if Decimal(shown) == number else exact}{suffix}"


@lru_cache(maxsize=256)
def _format(number_format: str) -> tuple[int, int, str]:
    """Return the least number of digits (0 if it does not round), the decimals, and the unit."""
    section = number_format.partition(";")[0]
    pattern = _LITERAL.sub("", section).strip()
    unit = "".join(map("".join, _LITERAL.findall(section))).strip(" -()")
    # With a trailing comma the unit is thousands or millions, and the value here is not scaled.
    suffix = f"{'%' * ('%' in pattern)} {'' if pattern.endswith(',') else unit}".rstrip()
    if plain := re.fullmatch(r"(?:#[#,]*)?(0+)(?:\.(0+))? ?%?", pattern):
        return len(plain[1]), len(plain[2] or ""), suffix
    return 0, 0, suffix
