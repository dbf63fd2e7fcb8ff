"""Excel 2003's XML, which many an export that is called `.xls` holds."""

from collections.abc import Iterator
from datetime import datetime
from io import BytesIO
from itertools import groupby
from typing import Any

from lxml import etree

from bot.readers.contents import Document
from bot.readers.sheets.cells import EMPTY, MOST_COLUMNS, Cell, Row, Sheet, workbook

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00", "Standard": "0.00", "Euro Currency": "0.00€"}


def read(content: bytes) -> Document:
    rows = etree.iterparse(BytesIO(content.lstrip()), tag=f"{_SS}Row", resolve_entities=False)
    sheets = groupby((row for _event, row in rows), _sheet_of)
    return workbook(
        Sheet(sheet.get(f"{_SS}Name", ""), False, _rows(own, _formats(sheet.getparent())))
        for sheet, own in sheets
    )


def _sheet_of(row: Any) -> Any:
    return row.getparent().getparent()


def _formats(book: Any) -> dict[str, str]:
    found = book.iterfind(f"{_SS}Styles/{_SS}Style/{_SS}NumberFormat")
    written = {it.getparent().get(f"{_SS}ID"): it.get(f"{_SS}Format", "") for it in found}
    return {style: _NAMED_FORMATS.get(each, each) for style, each in written.items()}


def _rows(rows: Iterator[Any], formats: dict[str, str]) -> Iterator[Row]:
    number = 0
    for row in rows:
        number = int(row.get(f"{_SS}Index", number + 1))
        cells: list[Cell] = []
        column, merged = 0, {}
        for cell in row.iterchildren(f"{_SS}Cell"):
            column = min(int(cell.get(f"{_SS}Index", column + 1)), MOST_COLUMNS)
            cells += [EMPTY] * (column - 1 - len(cells))
            cells.append(
                (_value(cell.find(f"{_SS}Data")), formats.get(cell.get(f"{_SS}StyleID"), ""))
            )
            merged[column - 1] = int(cell.get(f"{_SS}MergeDown", 0))
            column += int(cell.get(f"{_SS}MergeAcross", 0))
        yield Row(number, cells, row.get(f"{_SS}Hidden") == "1", merged)
        number += int(row.get(f"{_SS}Span", 0))
        row.clear()


def _value(data: Any) -> object:
    if data is None or not (text := "".join(data.itertext())):
        return None
    try:
        match data.get(f"{_SS}Type"):
            case "Number":
                return float(text)
            case "Boolean":
                return text == "1"
            case "DateTime":
                moment = datetime.fromisoformat(text)
                return moment.time() if moment.year < 1900 else moment
    except ValueError:  # Exports declare types that their cells do not have.
        pass
    return text
