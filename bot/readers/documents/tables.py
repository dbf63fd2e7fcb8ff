"""The tables in a text: a workbook's sheets, CSV as banks save it, or Markdown tables."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice, product
from string import ascii_uppercase
from typing import NamedTuple

from bot.readers.contents import HIDDEN_ROW
from bot.readers.documents import values
from bot.readers.documents.outline import Outline
from config.errors import UserError

OPENING = 100
"""Rows among which a header is looked for."""

_DELIMITERS = "\t;|,"  # In a tie the first wins, since it is the least likely to stand in a cell.
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*\n', re.IGNORECASE)
_RULE = re.compile(r"\| *:?-+:? *(\| *:?-+:? *)*\|")
_BAR = re.compile(r"(?<!\\)\|")
_MARKUP = re.compile(r"\\(\W|_)|\*\*")
_LETTERS = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]


class Row(NamedTuple):
    number: int
    """In a CSV file, that of its first line."""
    cells: list[str]
    """Without the empty ones at the end."""
    width: int
    """With them."""
    is_hidden: bool = False

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_values(self) -> bool:
        return any(map(values.is_value, self.cells))


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]
    delimiter: str = ""
    """That of a CSV file."""

    def header(self, names: Sequence[str] = ()) -> Row | None:
        """Return the row that has these column names, or else the one that looks like a header."""
        opening = self.rows[:OPENING]
        labels = [row for row in opening if not row.has_values]
        width = _usual([row.filled for row in opening])
        if names := [name for name in names if name not in _LETTERS]:
            exact = [row for row in opening if all(_same(row, name) for name in names)]
            loose = [row for row in labels if all(_like(row, name) for name in names)]
            # A title may have the name too, but is narrower.
            wide = (row for row in (*exact, *loose) if row.filled >= width)
            if found := next(wide, None) or max(exact + loose, key=_filled, default=None):
                return found
        data = (row.number for row in opening if row.filled >= width and row.has_values)
        second = next(islice(data, 1, None), float("inf"))  # The first may be a balance.
        above = (row for row in labels if row.number < second and 2 * row.filled > width)
        return max(above, key=_filled, default=None)


def column(header: Row | None, name: str) -> int | None:
    """Return the index of a column, given its name, a unique part of that, or its letter."""
    found = _same(header, name) if header else []
    # "ID" is a letter too, but far beyond most tables.
    is_within = name in _LETTERS[: max(len(ascii_uppercase), header.width) if header else None]
    if is_within and not found:
        return _LETTERS.index(name)
    found = found or (_like(header, name) if header else [])
    if found[1:]:
        letters = ", ".join(map(letter, found))
        raise UserError(f'"{name}" fits the columns {letters}. Give its whole name, or its letter.')
    return found[0] if found else None


def letter(index: int) -> str:
    return _LETTERS[index] if index < len(_LETTERS) else "?"


def in_text(outline: Outline, most_rows: int | None = None) -> list[Table]:
    if outline.unit == "row":
        return [Table(it, list(islice(_sheet(outline, it), most_rows))) for it in outline.lengths()]
    if (found := _markdown(outline)) or outline.has_pages:
        return found
    delimiter = _delimiter(outline.text[:100_000])
    try:
        return [Table("", list(islice(_csv(outline.text, delimiter), most_rows)), delimiter)]
    except csv.Error:
        raise UserError("This is no table, or a quotation mark in it is never closed.") from None


def headers(outline: Outline) -> dict[str, Row]:
    """Return the header of each sheet that has one, or of a text that is one table."""
    if outline.unit == "row":
        found = {table.name: table.header() for table in in_text(outline, OPENING)}
        return {name: header for name, header in found.items() if header}
    opening = Outline("\n".join(outline.text[:100_000].split("\n")[:OPENING]))
    with suppress(UserError):
        for table in in_text(opening) if opening.unit == "line" else ():
            if header := table.header():
                rows = [row for row in table.rows if row.width == header.width]
                is_data = header.width > 2 or 2 * sum(row.has_values for row in rows) >= len(rows)
                if is_data and 2 * len(rows) > sum(1 for _line in opening.pieces()):
                    return {"": header}
    return {}


def _sheet(outline: Outline, name: str) -> Iterator[Row]:
    for _name, number, line in outline.pieces(name):
        row = _row(number, line.removeprefix(HIDDEN_ROW).split("\t"))
        yield row._replace(is_hidden=True) if line.startswith(HIDDEN_ROW) else row


def _markdown(outline: Outline) -> list[Table]:
    """Return the Markdown tables. Those with the same header are one, over several pages."""
    found: dict[tuple[str, ...], list[Row]] = {}
    if not _RULE.search(outline.text):
        return []
    lines, rows = [line.strip() for line in outline.text.split("\n")], None
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if not line.startswith("|"):
            rows = None
        elif not _RULE.fullmatch(line):
            row = _row(number, [_MARKUP.sub(r"\1", cell) for cell in _BAR.split(line)[1:]])
            if rows is None and _RULE.fullmatch(following):
                rows = found.setdefault(tuple(row.cells) or (str(number),), [])
            if rows is not None and row.cells:
                rows.append(row)
    return [Table(f"Table {n}", rows) for n, rows in enumerate(filter(None, found.values()), 1)]


def _csv(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    number = 1
    for cells in reader:
        # ="0123" is how exports keep Excel from dropping the zero.
        row = _row(number, [it[2:-1] if it[:2] == '="' and it[-1] == '"' else it for it in cells])
        if row.cells and not (number == 1 and _DECLARED.match(text)):
            yield row
        number = reader.line_num + 1


def _delimiter(opening: str) -> str:
    """Choose what gives a header, the most rows of one width, and the most numbers and dates.

    `csv.Sniffer` is misled by title rows and decimal commas.
    """
    if declared := _DECLARED.match(opening):
        return declared[1]

    def score(delimiter: str) -> tuple[bool, int]:
        rows = list(islice(csv.reader(StringIO(opening), delimiter=delimiter), OPENING))
        if not (widths := [len(row) for row in rows if row[1:]]):
            return False, 0
        cells = (cell.strip() for row in rows if row[1:] for cell in row)
        split = [_row(0, row) for row in rows if row[1:]]
        least = max(2, _usual([row.filled for row in split]) // 2 + 1)
        has_header = any(row.filled >= least and not row.has_values for row in split)
        is_table = has_header and 2 * len(split) > sum(map(any, rows))
        return is_table, 2 * widths.count(_usual(widths)) + sum(map(values.is_value, cells))

    with_comma = [line for line in opening.split("\n")[:OPENING] if "," in line]
    is_one_column = all(values.read_amount(line.strip()) for line in with_comma)
    return max(_DELIMITERS[:-1] if is_one_column else _DELIMITERS, key=score)


def _row(number: int, cells: Sequence[str]) -> Row:
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return Row(number, kept, len(cells))


def _usual(widths: Sequence[int]) -> int:
    """Return the usual width of a row. Narrow ones, such as titles, count for less."""
    counts = Counter(widths)
    return max(counts, key=lambda width: width * counts[width], default=0)


def _filled(row: Row) -> int:
    return row.filled


def _same(row: Row, name: str) -> list[int]:
    return [index for index, cell in enumerate(row.cells) if _plain(cell) == _plain(name)]


def _like(row: Row, name: str) -> list[int]:
    return [index for index, cell in enumerate(row.cells) if _plain(name) in _plain(cell)]


def _plain(name: str) -> str:
    return " ".join(name.removeprefix("=").casefold().split())
