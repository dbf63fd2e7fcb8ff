"""OpenDocument spreadsheets. Calamine would lose their currencies, percentages and durations."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZipFile

from lxml import etree

from bot.readers.contents import Document
from bot.readers.sheets.cells import EMPTY, MOST_COLUMNS, Cell, Row, Sheet, workbook

_TABLE, _OFFICE, _STYLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "style", "text")
)
_SPACES = (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def read(content: bytes) -> Document:
    with ZipFile(BytesIO(content)) as archive, archive.open("content.xml") as source:
        rows = etree.iterparse(source, tag=f"{_TABLE}table-row", resolve_entities=False)
        tables = groupby((row for _event, row in rows), _table_of)
        return workbook(
            Sheet(table.get(f"{_TABLE}name", ""), _is_hidden(table), _rows(own))
            for table, own in tables
        )


def _table_of(row: Any) -> Any:
    return [*row.iterancestors(f"{_TABLE}table")][-1]


def _is_hidden(table: Any) -> bool:
    styles = table.getroottree().iterfind(f"{_OFFICE}automatic-styles/*/{_STYLE}table-properties")
    return any(
        each.getparent().get(f"{_STYLE}name") == table.get(f"{_TABLE}style-name")
        for each in styles
        if each.get(f"{_TABLE}display") == "false"
    )


def _rows(rows: Iterator[Any]) -> Iterator[Row]:
    number = 1
    for row in rows:
        cells: list[Cell] = []
        column, merged = 0, {}
        for element in row:
            times = min(int(element.get(f"{_TABLE}number-columns-repeated", 1)), MOST_COLUMNS)
            if (cell := _cell(element))[0] != "":  # Empty cells pad each row to the sheet's edge.
                cells += [EMPTY] * (column - len(cells)) + [cell] * times
                merged[column] = int(element.get(f"{_TABLE}number-rows-spanned", 1)) - 1
            column += times
        following = number + int(row.get(f"{_TABLE}number-rows-repeated", 1))
        if cells:
            is_hidden = row.get(f"{_TABLE}visibility", "visible") != "visible"
            yield from (Row(each, cells, is_hidden, merged) for each in range(number, following))
        number = following
        row.clear()


def _cell(cell: Any) -> Cell:
    for space in cell.iter(*_SPACES):
        space.text = " " * min(int(space.get(f"{_TEXT}c", 1)), 100)
    shown = " ".join("".join(each.itertext()) for each in cell.iterchildren(f"{_TEXT}p"))
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency" | "percentage" as kind if re.search(r"\d|^-?$", shown):
            value = float(cell.get(f"{_OFFICE}value"))
            return value, _format(value, shown, is_percentage=kind == "percentage")
        case "date":
            return datetime.fromisoformat(cell.get(f"{_OFFICE}date-value")).replace(tzinfo=None), ""
        case "time" if found := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
            length = timedelta(days, seconds, hours=hours, minutes=minutes)
            if found[1] or length.days:
                return -length if found[1] else length, ""
            return (datetime.min + length).time(), ""  # noqa: DTZ901
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true", ""
    return shown or cell.get(f"{_OFFICE}string-value") or cell.get(f"{_TABLE}formula", "")[3:], ""


def _format(value: float, shown: str, *, is_percentage: bool) -> str:
    """Work out the number format from what the cell shows, in whatever language it does."""
    digits, percent = re.sub(r"\D", "", shown), "%" * is_percentage
    number = Decimal(f"{abs(value) * (100 if percent else 1):.15g}")
    unit = "" if percent else re.sub(r"""[\d\s.,'’"()+−-]""", "", shown)
    if not percent and number and digits.lstrip("0") == str(number) and digits in shown:
        return f'{"0" * len(digits)}"{unit}"'
    decimals = max(0, len(digits) - len(str(int(number))))
    with localcontext(rounding=ROUND_HALF_UP):
        if f"{number:.{decimals}f}".replace(".", "") == digits:
            return f"0.{'0' * decimals}".rstrip(".") + f'{percent}"{unit}"'
    return percent
