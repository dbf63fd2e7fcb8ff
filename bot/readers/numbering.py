"""The numbers of list items, which files leave to the program that shows them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
DEEPEST = 9


@dataclass(frozen=True)
class Level:
    pattern: str = "-"
    """%1 stands for the number of the outermost level, %2 for the next."""
    style: str = "1"
    """How its first number is written: 1, 01, 1st, a, A, i, I, or empty for not at all."""
    start: int = 1
    restarts_within: int = DEEPEST
    """An item of one of this many outermost levels makes it start again."""
    arabic: bool = False
    """The outer levels' numbers are written in digits, whatever their own style."""


class Count:
    """How far one list has got."""

    def __init__(self) -> None:
        self._reached: dict[int, int] = {}

    def label(self, levels: Mapping[int, Level], depth: int, restart: int | None = None) -> str:
        """Count an item at `depth` from 0, and return its number or bullet."""
        level = levels.get(depth, Level())
        for outer in range(depth):
            self._reached.setdefault(outer, levels.get(outer, Level()).start)
        following = self._reached.get(depth, level.start - 1) + 1
        self._reached[depth] = following if restart is None else restart
        for inner in list(self._reached):
            if depth < min(inner, levels.get(inner, Level()).restarts_within):
                del self._reached[inner]

        def number(place: re.Match[str]) -> str:
            named = levels.get(index := int(place[1]) - 1, Level())
            style = "1" if level.arabic and named.style != "01" else named.style
            return written(self._reached.get(index, named.start), style)

        return re.sub(r"%(10|[1-9])", number, level.pattern).strip()


def written(number: int, style: str) -> str:
    """Return the number in the style of a `Level`, or in digits if that has no form for it."""
    text = str(number)
    match style:
        case "":
            return ""
        case "01":
            return text.zfill(2)
        case "1st":
            endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
            return text + endings.get(number % 10, "th")
        case "a" | "A" if 0 < number < 1000:
            rounds, letter = divmod(number - 1, 26)
            return chr(ord(style) + letter) * (rounds + 1)
        case "i" | "I" if 0 < number < 4000:
            text = ""
            for letters, value in _ROMAN.items():
                times, number = divmod(number, value)
                text += letters * times
            return text if style == "I" else text.lower()
    return text
