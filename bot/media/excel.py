"""The sheets of an Excel file as tab-separated values."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from io import BytesIO
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL

from bot.media.contents import Document, document

# In a number format: "quoted text", an \escaped character, [$€-407], [Red] and padding.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|([$€£¥])')


def read(content: bytes) -> Document:
    return document(_lines(content))


def _lines(content: bytes) -> Iterator[str]:
    # openpyxl gives either the results or the formulas, so the file is read both ways.
    results = load_workbook(BytesIO(content), read_only=True, data_only=True)
    formulas = load_workbook(BytesIO(content), read_only=True)
    for sheet in results.worksheets:
        hidden = "" if sheet.sheet_state == "visible" else " (hidden)"
        heading = f"\n[Sheet: {sheet.title}{hidden}]\n"
        for row in _rows(sheet, formulas[sheet.title]):
            yield heading + row
            heading = ""


def _rows(results: Any, formulas: Any) -> Iterator[str]:
    # Many programs declare a wrong size, which would cut rows off or pad them without end.
    results.reset_dimensions()
    formulas.reset_dimensions()
    for cells, sources in zip(results.rows, formulas.values, strict=True):
        shown = [
            "" if cell is EMPTY_CELL else _cell(cell, source)
            for cell, source in zip(cells, sources, strict=True)
        ]
        if any(shown):
            yield "\t".join(shown).rstrip("\t")


def _cell(cell: Any, source: Any) -> str:
    match value := cell.value:
        case None if source is None or cell.data_type == "str":  # Or a formula that gave "".
            return ""
        case None:
            value = getattr(source, "text", source)  # An array formula is an object.
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return str(value.replace(microsecond=0)).removesuffix(":00")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return re.sub(r"[\t\r\n]+", " ", str(value))


def _number(value: float, number_format: str) -> str:
    """Rounded and labelled as in Excel, but without thousands separators, which are ambiguous."""
    section = number_format.partition(";")[0]
    pattern = _LITERAL.sub("", section).strip()
    unit = "".join(map("".join, _LITERAL.findall(section))).strip(" -()")
    percent = "%" if "%" in pattern else ""
    number = Decimal(f"{value * (100 if percent else 1):.15g}")  # Excel keeps 15 digits.
    digits = f"{number:f}"
    if plain := re.fullmatch(r"(?:#[#,]*)?(0+)(?:\.(0+))? ?%?", pattern):
        with localcontext(rounding=ROUND_HALF_UP):
            digits = f"{number:z.{len(plain[2] or '')}f}".zfill(len(plain[1]))
    # With a trailing comma the unit is thousands or millions, and the value here is not scaled.
    return f"{digits}{percent} {'' if pattern.endswith(',') else unit}".rstrip()
