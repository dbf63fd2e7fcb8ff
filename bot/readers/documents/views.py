"""What a model is shown of a long text: how to get about in it, some of its pages, or hits."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from bot.readers.contents import scanned_pages
from bot.readers.documents import searching, tables
from bot.readers.documents.outline import Outline, Piece, counted
from config.errors import UserError

LONGEST_PART = 40_000
HITS_AT_A_TIME = 30
_MOST_PLACES = 100


class View(NamedTuple):
    note: str
    """Ivy's own words."""
    text: str
    """The file's words."""


def guide(text: str, tool: str, summing: str = "") -> View:
    """Say how long a text is and how `tool` gets about in it. `summing` names the tool for sums."""
    outline = Outline(text)
    example = '"SHEET!20-60"' if outline.sheets() else '"20-30"'
    note = (
        f'It has {outline.extent()}. {tool} searches all of it with find="words" and reads '
        f"{outline.unit}s with part={example}"
    )
    if outline.has_pages:
        note += f"; its argument page counts stretches of text, not these {outline.unit}s"
    if summing and (outline.unit == "row" or tables.headers(outline)):
        note += f". {summing} adds up, counts and groups rows"
    return View(note, outline.sheets())


def part(text: str, wanted: str, page: int = 1, room: int = LONGEST_PART) -> View:
    """Return the pages or rows that are asked for. If they take several calls, that of `page`."""
    outline = Outline(text)
    sheet, numbers = outline.choose(wanted)
    sheet = outline.sections[0].sheet if sheet is None else sheet
    pieces = list(outline.pieces(sheet, numbers))
    if not pieces:
        raise UserError(f"There is nothing there. The file has {outline.extent()}.")
    batches = list(_batches(pieces, room))
    if not 1 <= page <= len(batches):
        raise UserError(f"For this part, page goes from 1 to {len(batches)}.")
    shown = batches[page - 1]
    first, last = shown[0].number, shown[-1].number
    note = f"{outline.unit.title()}s {first} to {last}, of {outline.extent()}"
    if page < len(batches):
        note += f". Cut here; the same part with page={page + 1} goes on"
    if outline.has_pages:
        return View(note, "".join(piece.text for piece in shown).strip("\n"))
    return View(note, "\n".join(_rows(outline, ((piece, piece.text) for piece in shown))))


def hits(
    text: str, query: str, within: str = "", page: int = 1, most: int = HITS_AT_A_TIME
) -> View:
    """Count the matches, and return `most` of them with their place and context."""
    outline = Outline(text)
    pieces = list(outline.pieces(*outline.choose(within)))
    is_prose = outline.unit == "line" and not tables.headers(outline)
    found = searching.search(pieces, query, wrapped=is_prose)
    places = list(dict.fromkeys(hit.piece[:2] for hit in found.hits))
    where = counted(len(places), outline.unit)
    searched = "that part" if within else outline.extent()
    notes = [f"Found {counted(found.times, 'time')} in {searched}, on {where}"]
    if not found.hits:
        notes = [f"Not found in {searched}. Try other or shorter words, with | between them"]
    elif not found.is_phrase:
        notes = [f"Not found as a phrase. All its words are on {where}"]
    shown = found.hits[(page - 1) * most : page * most]
    if found.hits and not shown:
        raise UserError("There are no further hits.")
    if len(shown) < len(found.hits):
        if outline.has_pages and len(places) <= _MOST_PLACES:
            notes[0] += f": {', '.join(str(number) for _sheet, number in places)}"
        rest = f"; page={page + 1} has more" * (page * most < len(found.hits))
        notes.append(f"Shown are {len(shown)} of {counted(len(found.hits), 'passage')}{rest}")
    if scans := scanned_pages("\n".join(piece.text for piece in pieces)):
        some = ", ".join(map(str, scans[:_MOST_PLACES])) + ", …" * (len(scans) > _MOST_PLACES)
        notes.append(f"Not searched, as they are pictures: pages {some}. Look at them with part")
    lines = ((hit.piece, hit.context(is_row=not outline.has_pages)) for hit in shown)
    return View(". ".join(notes), "\n".join(_rows(outline, lines)))


def _batches(pieces: Iterable[Piece], room: int) -> Iterator[list[Piece]]:
    """Yield batches that fit `room`. Only a page or line that is too long by itself is split."""
    batch, used = list[Piece](), 0
    for piece in pieces:
        for start in range(0, len(piece.text), room):
            text = piece.text[start : start + room]
            if batch and used + len(text) > room:
                yield batch
                batch, used = [], 0
            batch.append(piece._replace(text=text))
            used += len(text) + len("row 12345: ")
    yield batch


def _rows(outline: Outline, lines: Iterable[tuple[Piece, str]]) -> Iterator[str]:
    """Yield each text after its place, and under its sheet's name and header."""
    headers = {} if outline.has_pages else tables.headers(outline)
    for sheet, group in groupby(lines, lambda line: line[0].sheet):
        own = list(group)
        if sheet:
            yield f"[Sheet: {sheet}]"
        if (header := headers.get(sheet)) and header.number < own[0][0].number:
            line = next(outline.pieces(sheet, [range(header.number, header.number + 1)]))
            yield f"{outline.unit} {line.number}: {line.text[:2000]}"
        yield from (f"{outline.unit} {piece.number}: {text}" for piece, text in own)
