"""Telling an HTML table of data from one that only lays out a page, and placing its cells."""

from collections.abc import Sequence
from typing import NamedTuple

from turbohtml import Element

_LONG = 200  # Characters in a cell. More is prose.
_REPEATED = 80
_SLOTS_PER_CELL = 30  # Spans that claim more are not meant.


class Cell(NamedTuple):
    element: Element
    content: str
    length: int
    """Of its text. 0 if it is empty."""
    has_blocks: bool
    """Headings, quotes or a table with several columns."""


def data_grid(table: Element, rows: Sequence[Sequence[Cell]]) -> list[list[Cell | None]] | None:
    """Return the cells by row and column, a spanning one in each place. None for a layout."""
    filled = [cell for row in rows for cell in row if cell.length]
    is_layout = table.attr("role") in ("presentation", "none")
    has_borders = (table.attr("border") or "0").strip("0px") != ""
    is_declared = has_borders or (not is_layout and any(c.element.tag == "th" for c in filled))
    if not is_declared and any(c.has_blocks or (is_layout and c.length > _LONG) for c in filled):
        return None
    placed, starts = _place(rows)
    if not is_declared:  # Empty rows and columns are only there to make space.
        starts = {column for row in placed for column, cell in _firsts(row) if cell.length}
        placed = [row for row in placed if any(cell.length for cell in row.values())]
    size = len(placed) * len(starts)
    if len(placed) < 2 or len(starts) < 2 or size > _SLOTS_PER_CELL * sum(map(len, rows)):
        return None
    if not is_declared and _is_frame(placed):
        return None
    seen: set[Element] = set()
    grid = []
    for row in placed:
        cells = [row.get(column) for column in sorted(starts)]
        if all(cell is cells[0] for cell in cells):  # A caption across the table.
            cells[1:] = [None] * (len(cells) - 1)
        grid.append([cell and _shortened(cell, seen) for cell in cells])
    return grid


def _place(rows: Sequence[Sequence[Cell]]) -> tuple[list[dict[int, Cell]], set[int]]:
    """Return each row's cells by column, and the columns in which a cell starts."""
    placed: list[dict[int, Cell]] = [{} for _row in rows]
    starts = set()
    room = 1000 + _SLOTS_PER_CELL * sum(map(len, rows))
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in placed[number]:
                column += 1
            starts.add(column)
            wide = _span(cell, "colspan") or 1
            high = min(_span(cell, "rowspan") or len(rows), len(rows) - number)
            if wide * high > room:
                wide = high = 1
            room -= wide * high
            for covered in placed[number : number + high]:
                covered |= dict.fromkeys(range(column, column + wide), cell)
    return placed, starts


def _span(cell: Cell, name: str) -> int:
    value = (cell.element.attr(name) or "").strip()[:4]
    return int(value) if value.isdecimal() else 1


def _firsts(row: dict[int, Cell]) -> list[tuple[int, Cell]]:
    return [(column, cell) for column, cell in row.items() if row.get(column - 1) is not cell]


def _is_frame(placed: Sequence[dict[int, Cell]]) -> bool:
    """True if prose has rows to itself, and at most one row has texts side by side."""
    lengths = [[cell.length for _column, cell in _firsts(row) if cell.length] for row in placed]
    has_prose = any(len(row) == 1 and row[0] > _LONG for row in lengths)
    return has_prose and sum(len(row) > 1 for row in lengths) < 2


def _shortened(cell: Cell, seen: set[Element]) -> Cell:
    is_repeat = cell.element in seen
    seen.add(cell.element)
    return cell._replace(content="(same)") if is_repeat and len(cell.content) > _REPEATED else cell
