"""The order in which a slide's shapes are read."""

from collections.abc import Iterable
from typing import NamedTuple

_MOST_SORTED = 200  # Each is compared with each. More make a drawing, which has no order.


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def is_above(self, other: "Box") -> bool:
        beside = self.left >= other.left + other.width or other.left >= self.left + self.width
        return not beside and self.top + self.height / 2 < other.top


class Shape(NamedTuple):
    lines: list[str]
    box: Box | None
    is_title: bool


def lines(shapes: Iterable[Shape]) -> list[str]:
    """Return the title, then the file's order, but with each shape before those below it.

    Sorting by position alone would mix the columns of a slide.
    """
    left = sorted((shape for shape in shapes if shape.lines), key=lambda shape: not shape.is_title)
    if len(left) > _MOST_SORTED:
        return [line for shape in left for line in shape.lines]
    found: list[str] = []

    def read(shape: Shape) -> None:
        left.remove(shape)
        box = None if shape.is_title else shape.box
        while box and (above := [each for each in left if each.box and each.box.is_above(box)]):
            read(above[0])
        found.extend(shape.lines)

    while left:
        read(left[0])
    return found
