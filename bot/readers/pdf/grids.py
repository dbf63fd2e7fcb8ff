"""The straight lines that are drawn on a PDF's page, and the grids that they make."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from ctypes import c_float, c_int
from itertools import pairwise
from typing import NamedTuple

from pypdfium2 import PdfObject, raw

from bot.readers.pdf.phrases import Box

_THIN = 3  # Points. Lines that are closer than this count as one, or as touching.
_MOST_SEGMENTS = 20_000  # More is a drawing.
_MOST_RULES = 300

_Point = tuple[float, float]


class _Rule(NamedTuple):
    at: float
    start: float
    end: float

    def reaches(self, place: float) -> bool:
        return self.start - _THIN <= place <= self.end + _THIN


class Grid(NamedTuple):
    across: list[float]
    """The columns' edges, from the left."""
    up: list[float]
    """The rows' edges, from the bottom."""
    walls: list[_Rule]

    def walls_at(self, height: float) -> list[float]:
        """Return the edges that are drawn at this height. A merged cell has none within it."""
        drawn = (each.at for each in self.walls if each.start <= height <= each.end)
        return [self.across[0], *(at for at in drawn if at > self.across[0]), self.across[-1]]


class Rules:
    def __init__(self, lines: Iterable[Box]) -> None:
        boxes = list(lines)
        self._level = _joined(
            _Rule(it.middle, it.left, it.right) for it in boxes if it.height < it.right - it.left
        )
        self._upright = _joined(
            _Rule((it.left + it.right) / 2, it.bottom, it.top)
            for it in boxes
            if it.height > it.right - it.left
        )
        if max(len(self._level), len(self._upright)) > _MOST_RULES:
            self._level = self._upright = []
        self._places = [each.at for each in self._upright]

    def divide(self, before: Box, after: Box) -> bool:
        """True if an upright line runs between two letters."""
        first = bisect_left(self._places, before.right - 0.5)
        between = self._upright[first : bisect_right(self._places, after.left + 0.5)]
        return any(each.start < after.middle < each.end for each in between)

    def grids(self) -> Iterator[Grid]:
        """Yield each set of lines that cross each other."""
        groups: list[tuple[set[_Rule], set[_Rule]]] = []
        for wall in self._upright:
            walls = {wall}
            floors = {it for it in self._level if it.reaches(wall.at) and wall.reaches(it.at)}
            for group in [each for each in groups if each[1] & floors]:
                groups.remove(group)
                walls, floors = walls | group[0], floors | group[1]
            if floors:
                groups.append((walls, floors))
        for walls, floors in groups:
            yield Grid(_edges(walls, floors), _edges(floors, walls), sorted(walls))


def lines(paths: list[PdfObject]) -> Iterator[Box]:
    """Yield each level or upright line, whether it is stroked or a thin filled shape."""
    if sum(map(raw.FPDFPath_CountSegments, paths)) > _MOST_SEGMENTS:
        return
    fill, stroke = c_int(), c_int()
    for path in paths:
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        for points in _outlines(path):
            for part in pairwise(points) if stroke.value else [points]:
                across, up = zip(*part, strict=True)
                box = Box(min(across), min(up), max(across), max(up))
                if min(box.height, box.right - box.left) < _THIN:
                    yield box


def _outlines(path: PdfObject) -> list[list[_Point]]:
    matrix, outer = path.get_matrix(), path
    while outer := outer.container:
        matrix = matrix.multiply(outer.get_matrix())
    outlines: list[list[_Point]] = []
    x, y = c_float(), c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _joined(pieces: Iterable[_Rule]) -> list[_Rule]:
    """Join what is drawn cell by cell into whole lines."""
    snapped: list[_Rule] = []
    for piece in sorted(pieces):
        is_in_line = snapped and piece.at - snapped[-1].at < _THIN
        snapped.append(piece._replace(at=snapped[-1].at) if is_in_line else piece)
    rules: list[_Rule] = []
    for piece in sorted(snapped):
        if rules and rules[-1].at == piece.at and rules[-1].reaches(piece.start):
            rules[-1] = rules[-1]._replace(end=max(piece.end, rules[-1].end))
        else:
            rules.append(piece)
    return [each for each in rules if each.end - each.start > 3 * _THIN]


def _edges(along: set[_Rule], crossing: set[_Rule]) -> list[float]:
    """Return the edges of rows or columns. A table without a frame ends where its lines end."""
    places = sorted({each.at for each in along})
    start, end = min(it.start for it in crossing), max(it.end for it in crossing)
    return [start] * (start < places[0] - _THIN) + places + [end] * (end > places[-1] + _THIN)
