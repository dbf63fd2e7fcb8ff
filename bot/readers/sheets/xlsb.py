"""Excel's binary `.xlsb` files. Calamine tells dates from numbers, but knows no other formats."""

from collections.abc import Iterator, Sequence
from io import BytesIO

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bot.readers.contents import Document
from bot.readers.sheets.cells import Row, Sheet, workbook


def read(content: bytes) -> Document:
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    return workbook(
        Sheet(it.name, it.visible != SheetVisibleEnum.Visible, _rows(book, it.name))
        for it in book.sheets_metadata
        if it.typ == SheetTypeEnum.WorkSheet
    )


def _rows(book: CalamineWorkbook, name: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows: Sequence[Sequence[object]] = sheet.to_python(False, preserve_errors=True)
    for number, row in enumerate(rows, start=1):
        yield Row(number, [(it.value if isinstance(it, CellError) else it, "") for it in row])
