"""Where the pages, slides, rows or lines of a text are, going by the marks that readers set."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from config.errors import UserError

# Each is a line of its own. The bracket comes first, which makes the search fast.
_PAGE = re.compile(r"\[(?<![^\n]\[)(Page|Slide) (\d{1,6})(?!\d| is a picture)[^\n]*")
_SHEET = re.compile(r"\[(?<![^\n]\[)(?:Sheet: (.*)|Row (\d{1,8}))\]\n")
_RANGE = re.compile(r"[a-z]* *(\d{1,9})(?: *(-|–|:|\.\.|to) *(\d{0,9})(?:end)?)?", re.IGNORECASE)
_LONGEST_PREFACE = 1000
_MOST_NAMED = 50
_LAST = 10**10

Ranges = list[range]


class Section(NamedTuple):
    """A page, or rows that follow one another."""

    sheet: str
    number: int
    start: int
    end: int


class Piece(NamedTuple):
    """One page, slide, row or line."""

    sheet: str
    number: int
    text: str


class Outline:
    def __init__(self, text: str) -> None:
        self.text, self.unit, self.sections = text, "line", [Section("", 1, 0, len(text))]
        if text.startswith("[Sheet: ") and (marks := list(_SHEET.finditer(text))):
            self.unit, self.sections, sheet = "row", [], ""
            for mark, end in zip(marks, _ends(marks, text), strict=True):
                sheet = mark[1] or sheet
                self.sections.append(Section(sheet, int(mark[2] or 1), mark.end(), end))
        elif first := _PAGE.search(text, 0, _LONGEST_PREFACE):
            marks = [mark for mark in _PAGE.finditer(text) if mark[1] == first[1]]
            ends = _ends(marks, text)
            self.unit = first[1].lower()
            self.sections = [
                Section("", int(mark[2]), start, end)
                for mark, start, end in zip(marks, [0, *ends], ends, strict=False)
            ]

    @property
    def has_pages(self) -> bool:
        return self.unit in ("page", "slide")

    def lengths(self) -> dict[str, int]:
        """Return the last number in each sheet. A text without sheets has one, called ""."""
        last = {section.sheet: section for section in self.sections}
        if self.has_pages:
            return {"": last[""].number}
        return {
            sheet: number + self.text[start:end].rstrip("\n").count("\n")
            for sheet, number, start, end in last.values()
        }

    def extent(self) -> str:
        """Return the length in words. Unlike `sheets`, it quotes nothing."""
        lengths = self.lengths()
        size = counted(sum(lengths.values()), self.unit)
        return f"{size} in {len(lengths)} sheets" if len(lengths) > 1 else size

    def sheets(self) -> str:
        """Return a line that lists the sheets, if there are several."""
        names = [f"{name} ({counted(rows, 'row')})" for name, rows in self.lengths().items()]
        more = ["…"] * (len(names) > _MOST_NAMED)
        return f"Sheets: {', '.join(names[:_MOST_NAMED] + more)}" if names[1:] else ""

    def choose(self, part: str) -> tuple[str | None, Ranges]:
        """Read "3,7-9", "May!7-9" or "May". None stands for no sheet in particular."""
        names = [name for name in self.lengths() if name]
        for name, numbers in ((part, ""), part.rpartition("!")[::2]):
            wanted = name.strip(" '\"").casefold()
            for known in names:
                if wanted in (known.casefold(), known.removesuffix(" (hidden)").casefold()):
                    return known, ranges(numbers)
        if "!" in part and names:
            raise UserError(f"There is no such sheet. The file has {self.extent()}.")
        return None, ranges(part.rpartition("!")[2])

    def pieces(self, sheet: str | None = None, wanted: Ranges | None = None) -> Iterator[Piece]:
        """Yield the pages or rows that are wanted, without empty rows."""
        for name, first, start, end in self.sections:
            if sheet in (None, name):
                text = self.text[start:end]
                for number, own in enumerate([text] if self.has_pages else text.split("\n"), first):
                    if own.strip() and (not wanted or any(number in each for each in wanted)):
                        yield Piece(name, number, own)


def ranges(numbers: str) -> Ranges:
    """Read "3,7-9,20-". No numbers mean all."""
    found = []
    for each in filter(None, map(str.strip, numbers.split(",")[:200])):
        if not (parts := _RANGE.fullmatch(each)):
            raise UserError('Write part like "7", "7-9", "3,20-" or, for a sheet, "May!7-9".')
        last = int(parts[3] or _LAST) if parts[2] else int(parts[1])
        found.append(range(int(parts[1]), last + 1))
    return found


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _ends(marks: list[re.Match[str]], text: str) -> list[int]:
    return [*(mark.start() for mark in marks[1:]), len(text)]
