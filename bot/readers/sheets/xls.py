"""Excel's `.xls` files, from before 2007."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

import xlrd
from xlrd.compdoc import CompDoc

from bot.readers.contents import Document
from bot.readers.sheets.cells import Cell, Row, Sheet, workbook
from config.errors import UserError
from config.i18n import _


def is_workbook(content: bytes) -> bool:
    """Tell a workbook from the other files that use Office's old container."""
    with suppress(Exception):
        container = CompDoc(content, logfile=sys.stderr, ignore_workbook_corruption=True)
        names = (container.dirlist[each].name for each in container.dirlist[0].children)
        return any(name.lower() in ("workbook", "book") for name in names)
    return False


def read(content: bytes) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # Exports often have a fault that Excel overlooks.
            logfile=sys.stderr,
        )
    except xlrd.XLRDError as error:
        if "encrypted" not in str(error):
            raise
        raise UserError(
            _("This workbook has a password. Save it without one, and send that.")
        ) from error
    return workbook(Sheet(it.name, bool(it.visibility), _rows(book, it)) for it in book.sheets())


def _rows(book: Any, sheet: Any) -> Iterator[Row]:
    merged: dict[int, dict[int, int]] = defaultdict(dict)
    for top, end, left, _right in sheet.merged_cells:
        merged[top][left] = end - top - 1
    for index, row in enumerate(sheet.get_rows()):
        is_hidden = index in sheet.rowinfo_map and bool(sheet.rowinfo_map[index].hidden)
        yield Row(index + 1, [_cell(book, cell) for cell in row], is_hidden, merged[index])


def _cell(book: Any, cell: Any) -> Cell:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value), ""
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#N/A"), ""
    if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return cell.value, ""
    known = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    number_format = (known and known.format_str) or ""
    if cell.ctype == xlrd.XL_CELL_DATE:
        if any(mark in number_format.lower() for mark in ("[h", "[m]", "[mm]", "[s")):
            return timedelta(days=cell.value), ""
        if 0 <= cell.value < 2_900_000:  # Up to the year 9999.
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment if cell.value >= 1 else moment.time(), ""
    return cell.value, number_format
