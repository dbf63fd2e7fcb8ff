"""Paragraphs and tables, put together from the pieces in which RTF gives them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bot.readers.office import markup
from bot.readers.office.markup import Look, TextSpan

_SAME_EDGE = 30  # Twips, half a millimetre.


class Layout(NamedTuple):
    """A paragraph's settings."""

    heading: int = 0
    depth: int = 0
    in_list: bool = False
    in_table: bool = False
    shaded: bool = False


class _Row(NamedTuple):
    cells: list[str]
    edges: list[int]
    """The left edge of the row, then the right one of each cell."""


@dataclass
class Story:
    """A stretch of text: the body, a note, a header or a text box."""

    spans: list[TextSpan] = field(default_factory=list)
    label: str = ""
    boxes: list[str] = field(default_factory=list)
    """The lines of what floats beside the open paragraph."""
    _lines: list[str] = field(default_factory=list)
    _cell: list[str] = field(default_factory=list)
    _cells: list[str] = field(default_factory=list)
    _rows: list[_Row] = field(default_factory=list)
    _edges: list[int] = field(default_factory=lambda: [0])
    _merged: dict[int, str] = field(default_factory=dict)

    def end_paragraph(self, layout: Layout) -> None:
        label = self.label or "-" * layout.in_list
        line = markup.paragraph(self.spans, label=label, depth=layout.depth, heading=layout.heading)
        if not layout.in_table:
            self._end_table()
        (self._cell if layout.in_table else self._lines).extend(filter(None, [line, *self.boxes]))
        self.spans, self.label, self.boxes = [], "", []

    def table_word(self, name: str, number: int, layout: Layout) -> None:
        match name:
            case "trowd":
                self._edges, self._merged = [0], {}
            case "trleft":
                self._edges[0] = number
            case "cellx":
                self._edges.append(number)
            case "clmrg" | "clvmrg":
                mark = markup.AS_LEFT if name == "clmrg" else markup.AS_ABOVE
                self._merged[len(self._edges) - 1] = mark
            case "nestcell":
                self.spans.append(TextSpan(" | ", Look()))
            case "cell":
                self.end_paragraph(layout._replace(in_table=True))
                self._cells.append("\n".join(self._cell).strip())
                self._cell = []
            case "row":
                cells = [text or self._merged.get(n, "") for n, text in enumerate(self._cells)]
                self._rows.append(_Row(cells, self._edges[: len(cells) + 1]))
                self._cells = []

    def lines(self) -> list[str]:
        self.end_paragraph(Layout())
        return self._lines

    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    def _end_table(self) -> None:
        """Place the cells by their edges: a merged one is often just written wider."""
        edges = sorted({edge for row in self._rows for edge in row.edges})
        columns: dict[int, int] = {}
        for before, edge in zip([None, *edges], edges, strict=False):
            columns[edge] = 0 if before is None else columns[before] + (edge - before > _SAME_EDGE)
        is_even = len({len(row.cells) for row in self._rows}) == 1
        is_grid = not is_even and max(columns.values(), default=0) <= markup.MOST_COLUMNS
        rows = (_placed(row, columns) if is_grid else row.cells for row in self._rows)
        self._lines += [*markup.table(rows), *filter(None, self._cells), *self._cell]
        self._rows, self._cells, self._cell = [], [], []


def _placed(row: _Row, columns: dict[int, int]) -> list[str]:
    cells = [""] * columns[row.edges[0]]
    for number, text in enumerate(row.cells, 1):
        cells.append(text)
        if number < len(row.edges):
            cells += [markup.AS_LEFT] * (columns[row.edges[number]] - len(cells))
    return cells
