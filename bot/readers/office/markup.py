"""How the formatting that carries meaning is written, whichever format it came from."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NamedTuple

from bot.readers.markdown import markdown_table

PICTURE = "[image]"
OBJECT = "[Embedded object, not read]"
MOST_COLUMNS = 100
# What stands in the places that a merged cell covers.
AS_LEFT, AS_ABOVE = "(as left)", "(as above)"
WHITE = "ffffff"
LEAST_POINTS = 2.25  # Smaller letters are specks.
LEAST_RAISE = 4  # Half points. Text that is moved less is only being aligned.

_ASPECTS = ("hidden", "deleted_by", "inserted_by", "unfilled", "link", "struck", "shift")
_SAME_COLOUR = 20  # Distance in sRGB: f4f4f4 on white.
_OUR_MARKS = re.compile(r"\[(?:(?:image|Embedded object|Slide )[^\[\]]*|Header|Footer)\]")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:\\[hnm]\s+)*(?:"([^"]*)"|([^\s\\]\S*))', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Look:
    hidden: bool = False
    deleted_by: str | None = None
    inserted_by: str | None = None
    """None if it is no tracked change; empty if its author is unknown."""
    unfilled: bool = False
    link: str = ""
    struck: bool = False
    shift: Literal["", "sup", "sub"] = ""
    tiny: bool = False
    colour: str = ""
    background: str = WHITE
    """Colours are six hexadecimal digits. If either is anything else, the text counts as seen."""


class TextSpan(NamedTuple):
    text: str
    look: Look


class Notes:
    """Numbers footnotes and endnotes in the order of their references."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, lines: Iterable[str], look: Look) -> TextSpan:
        """Keep a note's text, and return its reference."""
        text = _one_line(lines)
        reference = f"[^{len(self.lines) + 1}]"
        self.lines.append(f"{reference}: {text}")
        return aside(reference, look)


def paragraph(
    spans: Iterable[TextSpan], *, label: str = "", depth: int = 0, heading: int = 0
) -> str:
    """Return a paragraph's line, or "". `label` is its number or bullet, at `depth` from 0."""
    spans = [TextSpan(text, _as_seen(look)) for text, look in spans if text]
    text = _marked(spans, _ASPECTS).strip("\n").rstrip()
    if not text and label in ("", "-"):
        return ""
    text = f"{label} {text.lstrip()}".rstrip() if label else text
    return f"{'#' * min(heading, 6)} {text}" if heading else "  " * depth * bool(label) + text


def table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Yield a table's lines. One with a single column is only a frame around its text."""
    grid: list[list[str]] = []
    for row in rows:
        above = dict(enumerate(grid[-1] if grid else ()))
        cells: list[str] = []
        is_caption = all(cell == AS_LEFT for cell in row[1:])
        for column, cell in enumerate(row[:1] if is_caption else row):
            if cell in (AS_LEFT, AS_ABOVE):
                merged = cells[-1] if cells and cell == AS_LEFT else above.get(column, "")
                # A label is repeated, but no amount: it would count twice.
                cell = merged if re.fullmatch(r"\D{0,80}", merged) else cell
            cells.append(cell)
        grid.append(cells)
    if all(len(row) < 2 for row in grid):
        yield from (cell for row in grid for cell in row if cell)
    elif filled := [row for row in grid if any(row)]:
        yield from ("", markdown_table(filled), "")


def aside(text: str, look: Look) -> TextSpan:
    """Return a mark of ours as a span, hidden or deleted with the text around it."""
    return TextSpan(text, replace(look, shift="", struck=False, tiny=False, colour=""))


def comment(author: str, lines: Iterable[str]) -> str:
    return f"[Comment{_by(author)}: {_one_line(lines)}]"


def picture(description: str) -> str:
    description = " ".join(re.sub(r"[\[\]]", "", description).split())
    return f"[image: {description}]" if description else PICTURE


def chart(titles: Iterable[str]) -> str:
    """Return the line above a chart's data. `titles` are its own and those of its axes."""
    return f"[Chart: {'; '.join(titles)}]".replace(": ]", "]")


def bullet(sign: str) -> str:
    """Return a dash for any bullet but a box or a tick: the list is then a checklist."""
    return sign if sign in ("☐", "☑", "☒", "✓") else "-"


def check_box(checked: bool) -> str:
    return "☒" if checked else "☐"


def slide(number: int, body: Iterable[str], notes: Iterable[str], *, hidden: bool) -> Iterator[str]:
    yield from ("", f"[Slide {number}]")
    if hidden:
        yield "[Slide is hidden in the show]"
    yield from body
    if spoken := "\n".join(notes).strip():
        yield from ("[Speaker notes]", spoken)


def margins(kind: str, texts: Iterable[Iterable[str]]) -> Iterator[str]:
    """Yield each distinct header or footer under its `kind`."""
    for text in dict.fromkeys("\n".join(lines).strip() for lines in texts):
        if text:
            yield from ("", f"[{kind}]", text)


def field_link(instruction: str) -> str:
    """Return the address in a HYPERLINK field's instruction, or "" for any other field."""
    if not (found := _HYPERLINK.match(instruction)):
        return ""
    anchor = re.search(r'\\l\s+"([^"]+)"', instruction)
    address = found[1] or found[2] or ""
    return f"{address}#{anchor[1]}" if address and anchor else address


def words(text: str) -> str:
    """Return `text` without the marks that stand for no words of the file's own."""
    return _OUR_MARKS.sub("", text).strip()


def _as_seen(look: Look) -> Look:
    """Count text as hidden if it is too small to read, or has the colour of its background."""
    colours = (look.colour, look.background)
    is_known = look.colour and all(re.fullmatch("[0-9a-fA-F]{6}", each) for each in colours)
    blends_in = is_known and math.dist(*map(bytes.fromhex, colours)) < _SAME_COLOUR
    return replace(look, hidden=True) if look.tiny or blends_in else look


def _marked(spans: Iterable[TextSpan], aspects: Sequence[str]) -> str:
    """Mark each aspect once around a whole stretch: programs split text at any letter."""
    if not aspects:
        return "".join(span.text for span in spans)
    stretches = groupby(spans, lambda span: getattr(span.look, aspects[0]))
    return "".join(
        _wrapped(_marked(stretch, aspects[1:]), aspects[0], value) for value, stretch in stretches
    )


def _wrapped(text: str, aspect: str, value: str | bool | None) -> str:
    if not (core := text.strip()):
        return text
    match aspect, value:
        case "hidden", True:
            marked = f"[hidden: {core}]"
        case "deleted_by", str(author):
            marked = f"[deleted{_by(author)}: ~~{core.replace('~~', '')}~~]"
        case "inserted_by", str(author):
            marked = f"[inserted{_by(author)}: {core}]"
        case "unfilled", True:
            marked = f"[not filled in: {core}]"
        case "link", str(address) if address and address.removeprefix("mailto:") != core:
            marked = f"[{core}]({address.replace(' ', '%20')})"
        case "struck", True:
            marked = "\n".join(line and f"~~{line}~~" for line in core.split("\n"))
        case "shift", "sup" | "sub":
            marked = f"^{core}^" if value == "sup" else f"~{core}~"
        case _:
            return text
    return text.replace(core, marked, 1)


def _by(author: str) -> str:
    return f" by {author.strip()}" if author.strip() else ""


def _one_line(lines: Iterable[str]) -> str:
    return " ".join(" ".join(lines).split())
