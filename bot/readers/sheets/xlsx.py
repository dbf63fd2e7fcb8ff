"""Excel's `.xlsx` and `.xlsm` files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import repeat
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string

from bot.readers.contents import Document
from bot.readers.sheets import xlsb
from bot.readers.sheets.cells import EMPTY, Cell, Row, Sheet, workbook

_NO_RESULT = re.compile(rb"(?:f>|[<:]f(?: [^<>]*)?/>)(?!\s*<(?:\w+:)?v(?: [^<>]*)?>[^<])\s*<")
# When it streams a sheet, openpyxl tells neither of these.
_HIDDEN = re.compile(rb"""[<:]row (?=[^<>]*hidden=["'](?:1|true))[^<>]*?\br=["'](\d+)""")
_MERGED = re.compile(rb"""[<:]mergeCell ref=["']([A-Z]{1,3})(\d+):[A-Z]+(\d+)""")


def read(content: bytes) -> Document:
    with suppress(TypeError, ValueError, LookupError):
        if not _is_strict(content):
            return workbook(_sheets(content))
    # openpyxl refuses the faulty styles of many exports, and finds no sheet in Strict Open XML.
    return xlsb.read(content)


def _is_strict(content: bytes) -> bool:
    with ZipFile(BytesIO(content)) as archive:
        main = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
    return b"purl.oclc.org/ooxml/spreadsheetml" in main


def _sheets(content: bytes) -> Iterator[Sheet]:
    results = load_workbook(BytesIO(content), read_only=True, data_only=True)
    # openpyxl gives either the results or the formulas, and a second pass doubles the time.
    formulas = _lacks_results(content) and load_workbook(BytesIO(content), read_only=True)
    for sheet in results.worksheets:
        rows = _rows(sheet, formulas[sheet.title] if formulas else None)
        yield Sheet(sheet.title, sheet.sheet_state != "visible", _laid_out(sheet, rows))


def _laid_out(sheet: Any, rows: Iterator[list[Cell]]) -> Iterator[Row]:
    with sheet._get_source() as source:
        xml = source.read()
    hidden = set(map(int, _HIDDEN.findall(xml)))
    merged: dict[int, dict[int, int]] = defaultdict(dict)
    for left, top, bottom in _MERGED.findall(xml):
        merged[int(top)][column_index_from_string(left.decode()) - 1] = int(bottom) - int(top)
    del xml
    for number, cells in enumerate(rows, start=1):
        yield Row(number, cells, number in hidden, merged.get(number, {}))


def _lacks_results(content: bytes) -> bool:
    """True if a formula may never have been calculated, as in a file that a script wrote."""
    with ZipFile(BytesIO(content)) as archive:
        sheets = (name for name in archive.namelist() if "worksheets/" in name)
        return any(_NO_RESULT.search(archive.read(name)) for name in sheets)


def _rows(results: Any, formulas: Any) -> Iterator[list[Cell]]:
    # Many programs declare a wrong size, which would cut rows off or pad them without end.
    for sheet in filter(None, (results, formulas)):
        sheet.reset_dimensions()
    sources = formulas.values if formulas else repeat(repeat(None))
    for cells, written in zip(results.rows, sources, strict=False):
        yield list(map(_cell, cells, written))


def _cell(cell: Any, source: Any) -> Cell:
    if cell is EMPTY_CELL:
        return EMPTY
    if cell.value is None and cell.data_type != "str":  # Or else a formula gave "".
        return getattr(source, "text", source), ""  # An array formula is an object.
    return cell.value, cell.number_format if cell.data_type == "n" else ""
