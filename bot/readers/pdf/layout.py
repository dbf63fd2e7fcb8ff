"""A page's phrases as lines: tables keep their columns, and prose is read column by column."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from bot.readers.markdown import markdown_table
from bot.readers.pdf.grids import Grid
from bot.readers.pdf.phrases import Phrase

Row = list[Phrase]
Span = tuple[float, float]
"""From left to right."""

_LIST_MARK = re.compile(r"[^\w\s]|o|\(?(\d{1,3}|[a-z]|[ivx]+)[.)]|\d{1,2}(\.\d{1,2})+\.|\[\d+\]")
_FIGURE = re.compile(r"\D{0,4}\d[\d\s.,'’]*\D{0,4}")
_AMOUNT = re.compile(r"\d[.,]\d\d(?![.\d])")
_YEAR = re.compile(r"(\w{1,3} )?(19|20)\d\d")
_BLANK_LINES = 2.6  # From one line's middle to the next, in line heights, between two sections.
_DEEPEST = 3


class _Table(NamedTuple):
    columns: list[Span]
    head: list[str]


class Layout:
    """It remembers recent tables, which may go on after a heading or on the next page."""

    def __init__(self) -> None:
        self._tables: deque[_Table] = deque(maxlen=4)
        self._is_first_on_page = True

    def page(self, phrases: list[Phrase], grids: Iterable[Grid]) -> Iterator[str]:
        """Yield a ruled table by its lines, and everything else by the gaps in its text."""
        self._is_first_on_page = True
        for grid in sorted(grids, key=lambda each: -each.up[-1]):
            level = [each for each in phrases if grid.up[0] < each.middle < grid.up[-1]]
            if block := _ruled_rows(level, grid):
                yield from self.lines(each for each in phrases if each.middle >= grid.up[-1])
                yield self._table(block, list(pairwise(grid.across)))
                phrases = [each for each in phrases if each.middle <= grid.up[0]]
        yield from self.lines(phrases)

    def lines(self, phrases: Iterable[Phrase], depth: int = 0) -> Iterator[str]:
        waiting: list[Row] = []
        for section in _sections(_rows(phrases)):
            if depth < _DEEPEST and (columns := _prose_columns(section)):
                yield from self._tables_and_lines(waiting)
                waiting = []
                for column in columns:
                    yield from self.lines(column, depth + 1)
            else:
                waiting += section
        yield from self._tables_and_lines(waiting)

    def _tables_and_lines(self, rows: Sequence[Row]) -> Iterator[str]:
        for block in _with_leading_lines(_aligned(_unstaggered(rows))):
            if any(_is_far(*pair) for row in block for pair in pairwise(row)):
                yield self._table(block)
            else:
                yield from map(_line, block)

    def _table(self, block: Sequence[Row], ruled: Sequence[Span] = ()) -> str:
        head, spans = _heading(block), ruled or _spans(each for row in block for each in row)
        earlier = self._continued(block, spans, head)
        columns = list(ruled) or _under_their_headings(block, head, spans)
        table = earlier or _Table(columns, _cells(head, columns))
        if len(table.columns) > 2:
            self._tables.appendleft(table)
        if not earlier and len(block) == 1:
            return _line(block[0])
        self._is_first_on_page = False
        cells = [_cells(row, table.columns) for row in block]
        return markdown_table([table.head] * bool(earlier) + cells) + "\n"

    def _continued(self, block: Sequence[Row], spans: Sequence[Span], head: Row) -> _Table | None:
        """Return the table that `block` goes on with, though some columns may be empty in it."""
        has_amount = any(_AMOUNT.search(each.text) for row in block for each in row)
        is_long = sum(len(row) > 1 for row in block) > 2
        starts_midway = self._is_first_on_page and 0 < len(head) < len(spans)
        for table in self._tables if has_amount or is_long or starts_midway else ():
            if head and (has_amount or len(spans) == len(table.columns)):
                continue
            places = [_place(span, table.columns) for span in spans]
            theirs = [table.columns[at] for at in places]
            if len(set(places)) == len(places) and all(map(_lines_up, spans, theirs)):
                return table
        return None


def _ruled_rows(phrases: Sequence[Phrase], grid: Grid) -> list[Row]:
    """Return the table in `grid`, or no rows if its lines do not tell the columns."""
    if not all(grid.across[0] < (it.left + it.right) / 2 < grid.across[-1] for it in phrases):
        return []
    bands: list[list[Phrase]] = [[] for _edge in grid.up]
    for phrase in phrases:
        bands[bisect_left(grid.up, phrase.middle)].append(phrase)
    lines = [_rows(band) for band in reversed(bands) if band]
    table: list[Row] = []
    for band in lines:
        rows = [_between_walls(row, grid) for row in band]
        if not all(rows):
            return []
        # Many tables rule off only their head and their total.
        is_body = len(band) > 2 / 3 * sum(map(len, lines))
        if is_body and _prose_columns(band):
            return []
        table += rows if is_body else _as_one_row(rows)
    return table if sum(len(row) > 1 for row in table) > 1 else []


def _between_walls(row: Row, grid: Grid) -> Row:
    """Return a phrase for each cell, as wide as its column, or none if a cell holds columns."""
    walls, columns, cells = grid.walls_at(row[0].middle), list(pairwise(grid.across)), []
    for at, group in groupby(row, lambda it: bisect_right(walls, (it.left + it.right) / 2)):
        some = list(group)
        if any(_is_far(*two) and not any(map(_is_mark, two)) for two in pairwise(some)):
            return []
        cell = replace(some[0], text=" ".join(each.text for each in some), right=some[-1].right)
        own = [each for each in columns if walls[at - 1] <= each[0] < walls[at]]
        if at == 1 or _is_figure(cell):  # Other words in a merged cell hold for all its columns.
            own = [own[_place((cell.left, cell.right), own) if _is_figure(cell) else 0]]
        cells += [replace(cell, left=left + 1, right=right - 1) for left, right in own]
    return cells


def _as_one_row(rows: list[Row]) -> list[Row]:
    """Join the lines of wrapped cells, unless figures on several lines show several entries."""
    if len(rows) == 1 or sum(any(map(_is_quantity, row)) for row in rows) > 1:
        return rows
    phrases = [each for row in rows for each in row]
    spans, middle = _spans(phrases), (rows[0][0].middle + rows[-1][0].middle) / 2
    cells = zip(_cells(phrases, spans), spans, strict=True)
    return [[replace(rows[0][0], text=t, left=s[0], right=s[1], middle=middle) for t, s in cells]]


def _unstaggered(rows: Sequence[Row]) -> list[Row]:
    """Join lines that overlap in height, as in cells that are centred beside a wrapped one."""
    runs: list[list[Row]] = []
    for row in rows:
        above = runs[-1][-1] if runs else []
        overlaps = above and above[0].middle - row[0].middle < 0.7 * row[0].height
        if overlaps and len(_spans(above + row)) == len(_spans(above)) + len(_spans(row)):
            runs[-1].append(row)
        else:
            runs.append([row])
    return [row for run in runs for row in (_as_one_row(run) if len(run) > 2 else run)]


def _with_leading_lines(blocks: Iterable[list[Row]]) -> list[list[Row]]:
    """Give a table the lines above it that begin one of the cells in its first row."""
    found: list[list[Row]] = []
    for block in blocks:
        starts = [each.left for each in block[0][1:]]
        while found and len(found[-1]) == len(above := found[-1][0]) == 1:
            is_in_line = any(abs(above[0].left - start) < 1 for start in starts)
            is_clear = len(_spans(above + block[0])) == len(_spans(block[0]))
            if not (is_in_line and is_clear) or _are_apart(above, block[0]):
                break
            block.insert(0, found.pop()[0])
        found.append(block)
    return found


def _is_far(before: Phrase, phrase: Phrase) -> bool:
    """True if the gap is one between cells, and not that after a list's number."""
    gap = (phrase.left - before.right) / phrase.height
    return gap > (4 if _is_mark(before) else 0.8)


def _lines_up(span: Span, column: Span) -> bool:
    (left, right), (start, end) = span, column
    is_within = start < left and right < end
    return is_within or min(abs(left - start), abs(right - end), abs(sum(span) - sum(column))) < 3


def _is_figure(phrase: Phrase) -> bool:
    """False for a year, which may well be a heading."""
    return bool(_FIGURE.fullmatch(phrase.text)) and not _YEAR.fullmatch(phrase.text)


def _is_quantity(phrase: Phrase) -> bool:
    """True for an amount or a bare number, unlike "Room 12"."""
    text = phrase.text
    return _is_figure(phrase) and bool(_AMOUNT.search(text) or not any(map(str.isalpha, text)))


def _rows(phrases: Iterable[Phrase]) -> list[Row]:
    rows: list[Row] = []
    for phrase in sorted(phrases, key=lambda each: -each.middle):
        first = rows[-1][0] if rows else None
        if first and first.middle - phrase.middle < 0.55 * min(first.height, phrase.height):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda each: each.left) for row in rows]


def _spans(phrases: Iterable[Phrase], known: Iterable[Span] = ()) -> list[Span]:
    """Return the stretches of the page's width that hold text."""
    merged: list[Span] = []
    for left, right in sorted([*known, *((each.left, each.right) for each in phrases)]):
        if merged and left < merged[-1][1] + 2:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _is_mark(phrase: Phrase) -> bool:
    return bool(_LIST_MARK.fullmatch(phrase.text))


def _are_apart(above: Row, below: Row) -> bool:
    return above[0].middle - below[0].middle > _BLANK_LINES * max(above[0].height, below[0].height)


def _sections(rows: Sequence[Row]) -> list[list[Row]]:
    """Cut the page into stretches through each of which a gutter runs, and the rows between."""
    sections: list[tuple[list[Row], list[Span]]] = []
    for row in rows:
        section, spans = sections[-1] if sections else ([], [])
        if section and not _are_apart(section[-1], row) and (wider := _with_gutter(spans, row)):
            section.append(row)
            spans[:] = wider
            continue
        sections.append(([row], _spans(each for each in row if not _is_mark(each))))
    joined: list[tuple[list[Row], list[Span]]] = []
    for section, spans in reversed(sections):  # One column may start higher up than the other.
        below, theirs = joined[-1] if joined else ([], [])
        is_near = below and len(section) == 1 and not _are_apart(section[0], below[0])
        if is_near and len(_with_gutter(theirs, section[0])) == len(theirs) > 1:
            below.insert(0, section[0])
        else:
            joined.append((section, spans))
    return [section for section, _stretches in reversed(joined)]


def _with_gutter(spans: list[Span], row: Row) -> list[Span]:
    """Return `spans` widened by `row`, or none if the row runs across the page."""
    wider = _spans((each for each in row if not _is_mark(each)), spans)
    widest = max(each.right - each.left for each in row)
    is_across = len(wider) < len(spans) and widest > 0.55 * (wider[-1][1] - wider[0][0])
    return [] if is_across or len(wider) < 2 else wider


def _prose_columns(section: Sequence[Row]) -> list[list[Phrase]]:
    """Return the columns in the order of reading, or none if the section is read across."""
    phrases = [phrase for row in section for phrase in row]
    spans = _spans(each for each in phrases if not _is_mark(each))
    if len(section) < 2 or len(spans) < 2:
        return []
    ends = [right for _left, right in spans[:-1]]
    columns: list[list[Phrase]] = [[] for _span in spans]
    for phrase in phrases:
        columns[bisect_left(ends, phrase.left)].append(phrase)
    in_file = sorted(phrases, key=lambda each: each.order)
    runs = [list(run) for _at, run in groupby(in_file, lambda it: bisect_left(ends, it.left))]
    is_written_down = len(runs) < min(len(spans) + 2, 2 * len(section))
    if is_written_down and len(spans) == 2 and not _share_lines(*columns):
        return columns  # Such as a sidebar.
    if not all(map(_is_prose, columns, spans)):
        return []
    if is_written_down:
        return columns
    if len(runs) <= len(section):  # A table whose cells are paragraphs.
        return runs
    return columns if all(map(_runs_on, columns)) else []


def _is_prose(column: Sequence[Phrase], span: Span) -> bool:
    """True if most of the text is in lines of several words that fill the column."""
    filling = (
        len(each.text)
        for each in column
        if each.right - each.left > 0.6 * (span[1] - span[0])
        and (each.text.count(" ") >= 2 or each.right - each.left > 10 * each.height)
    )
    return sum(filling) > sum(len(each.text) for each in column) / 2


def _runs_on(column: Sequence[Phrase]) -> bool:
    return sum(each.text[0].islower() for each in column) > len(column) / 4


def _share_lines(one: Sequence[Phrase], other: Sequence[Phrase]) -> bool:
    """True unless both have several lines, of which few are level with one of the other's."""
    levels = {round(each.middle) + off for each in one for off in (-1, 0, 1)}
    shared = sum(round(each.middle) in levels for each in other)
    return min(len(one), len(other)) < 5 or shared > min(len(one), len(other)) / 2


def _aligned(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Yield each run of rows whose phrases stand in columns, and every other row by itself."""
    block: list[Row] = []
    spans: list[Span] = []
    for row in rows:
        own, wider = _spans(row), _spans(row, spans)
        keeps_apart = all(len({_place(it, wider) for it in s}) == len(s) for s in (spans, own))
        if len(spans) > 1 and keeps_apart and not _follows_a_gap(block, row):
            block.append(row)
            spans = wider
        else:
            yield from _without_trailing_lines(block, spans)
            block, spans = [row], own
    yield from _without_trailing_lines(block, spans)


def _follows_a_gap(block: Sequence[Row], row: Row) -> bool:
    """True if `row` is much further away than the rows before it are from each other."""
    steps = [above[0].middle - below[0].middle for above, below in pairwise([*block[-4:], row])]
    return len(steps) > 1 and _are_apart(block[-1], row) and steps[-1] > 1.5 * max(steps[:-1])


def _without_trailing_lines(block: list[Row], spans: Sequence[Span]) -> Iterator[list[Row]]:
    end = len(block)
    while end > 1 and block[end - 1][-1].right <= spans[0][1]:
        end -= 1
    if block:
        yield block[:end]
        yield from ([row] for row in block[end:])


def _heading(block: Sequence[Row]) -> Row:
    """Return the phrases that head the columns, on however many lines. There may be none."""
    above = list(takewhile(lambda row: not any(map(_is_figure, row)), block[:4]))
    full = [row for row in above if len(row) > 1]
    if len(above) == len(block[:4]):  # Without figures, nothing shows where the head ends.
        return max(full, key=len, default=[])
    return [each for row in full for each in row]


def _under_their_headings(block: Sequence[Row], head: Row, spans: Sequence[Span]) -> list[Span]:
    """Join a heading and its cells that miss each other, as one is set left and one right."""
    headed = {_place((each.left, each.right), spans) for each in head}
    filled = {_place((p.left, p.right), spans) for row in block for p in row if p not in head}
    runs = [[0]]
    for before, at in pairwise(range(len(spans))):
        if (before in headed) != (at in headed) and (before in filled) != (at in filled):
            runs[-1].append(at)
        else:
            runs.append([at])
    columns = []
    for run in runs:
        if len(run) % 2 and run[0] not in headed:  # The rows' labels, which have no heading.
            columns.append(spans[run.pop(0)])
        pairs = (run[at : at + 2] for at in range(0, len(run), 2))
        columns += [(spans[pair[0]][0], spans[pair[-1]][1]) for pair in pairs]
    return columns


def _overlap(one: Span, other: Span) -> float:
    return min(one[1], other[1]) - max(one[0], other[0])


def _place(span: Span, columns: Sequence[Span]) -> int:
    """Return the column that has the most in common with `span`."""
    first = min(bisect_left(columns, span[0], key=lambda each: each[1]), len(columns) - 1)
    end = max(bisect_left(columns, span[1], key=lambda each: each[0]), first + 1)
    return max(range(first, end), key=lambda at: _overlap(span, columns[at]))


def _cells(row: Row, columns: Sequence[Span]) -> list[str]:
    cells = [""] * len(columns)
    for phrase in row:
        at = _place((phrase.left, phrase.right), columns)
        cells[at] = f"{cells[at]} {phrase.text}".lstrip()
    return cells


def _line(row: Row) -> str:
    rest = ((" | " if _is_far(*pair) else " ") + pair[1].text for pair in pairwise(row))
    return row[0].text + "".join(rest)
