"""A PDF page's letters as phrases: runs of words on one line, each with its place."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import median
from typing import NamedTuple

from pypdfium2 import PdfTextPage, raw

from config.text import with_pairs_joined

# Gaps that end a phrase, in line heights. A word space is about 0.22, and wider if justified.
_NARROWEST_SPACE = 0.13
_WIDEST_SPACE = 0.75
_WIDEST_GAP = 0.38
_WIDEST_STRETCH = 8
_MOST_SKEW = 10  # Degrees. Beyond it, text is a watermark or a label in a chart.
_LEADER = re.compile(r"(?:[._·…] ?){5,}")
_BAND = 12  # Points.
_LINE_END_HYPHENS = (2, 0xFFFE)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def turned(self, quarters: int) -> "Box":
        """Return the box as seen once the page is turned clockwise."""
        box = self
        for _quarter in range(quarters):
            box = Box(box.bottom, -box.right, box.top, -box.left)
        return box


@dataclass(slots=True)
class Phrase:
    text: str
    left: float
    right: float
    middle: float
    height: float
    order: int
    """Its place in the file, where most programs write in the order of reading."""


@dataclass(slots=True)
class Letter:
    text: str
    box: Box
    run: int
    """The same for letters that one instruction draws, or that are tagged as one piece of text."""
    spaced: bool
    """A space comes before it, written or inferred."""
    after_written_space: bool
    struck: bool = False
    link: str = ""


class Lettering:
    """The letters of a page, turned so that most of them stand upright."""

    def __init__(self, text: PdfTextPage, rotation: int) -> None:
        self._by_turn: dict[int | None, list[Letter]] = defaultdict(list)
        skews: dict[int | None, list[float]] = defaultdict(list)
        for angle, some in groupby(_letters(text), key=itemgetter(1)):
            letters = [letter for letter, _angle in some]
            skew = (angle + 45) % 90 - 45
            quarters = round(angle / 90) % 4 if abs(skew) < _MOST_SKEW else None
            for letter in letters if quarters else ():
                letter.box = letter.box.turned(quarters or 0)
            self._by_turn[quarters] += letters
            skews[quarters] += [skew] * len(letters)
        self.letters = [letter for some in self._by_turn.values() for letter in some]
        self._slanted = self._by_turn.pop(None, [])
        self.quarters = max(range(4), key=lambda q: (len(skews[q]), q == rotation // 90))
        self._upright = self._by_turn.pop(self.quarters, [])
        self._slope = math.tan(math.radians(median(skews[self.quarters] or [0])))

    def under(self, box: Box) -> list[Letter]:
        """Return the upright letters whose centre is in `box`, which is in the page's own frame."""
        box = box.turned(self.quarters)
        return [each for each in self._near(box) if box.bottom <= each.box.middle <= box.top]

    def beside(self, box: Box) -> list[Letter]:
        """Return the letters at the height of `box`."""
        _left, bottom, _right, top = box.turned(self.quarters)
        return self.under(Box(-math.inf, bottom, math.inf, top).turned(-self.quarters % 4))

    def strike_along(self, line: Box) -> None:
        """Take a drawn line as a strike if it runs through letters, and ends where they end."""
        line = line.turned(self.quarters)
        if line.height > 2.5 or line.right - line.left < 3:
            return
        crossed = [
            each
            for each in self._near(line)
            if -0.2 * each.box.height < line.middle - each.box.middle < 0.15 * each.box.height
        ]
        if not crossed:
            return
        slack = crossed[0].box.height / 2
        left, right = min(c.box.left for c in crossed), max(c.box.right for c in crossed)
        if abs(left - line.left) < slack and abs(right - line.right) < slack:
            for letter in crossed:
                letter.struck = True

    def phrases(self, divided: Callable[[Box, Box], bool]) -> list[Phrase]:
        """Return the upright phrases, levelled if the page was scanned askew."""
        found = list(_phrases(self._upright, divided))
        for phrase in found:
            phrase.middle -= self._slope * phrase.left
        return found

    def others(self) -> Iterator[list[Phrase]]:
        """Yield the phrases of each other direction."""
        yield from (list(_phrases(letters)) for letters in self._by_turn.values())
        if self._slanted:
            yield [Phrase(plain(self._slanted), 0, 0, 0, 1, 0)]

    def _near(self, box: Box) -> list[Letter]:
        low, high = box.bottom // _BAND - 1, box.top // _BAND + 1
        places = (place for band, some in self._bands if low <= band <= high for place in some)
        letters = (self._upright[place] for place in sorted(places))
        return [it for it in letters if box.left <= (it.box.left + it.box.right) / 2 <= box.right]

    @cached_property
    def _bands(self) -> list[tuple[float, list[int]]]:
        bands = defaultdict(list)
        for place, letter in enumerate(self._upright):
            bands[letter.box.middle // _BAND].append(place)
        return list(bands.items())


def plain(letters: Iterable[Letter]) -> str:
    text = "".join([f" {each.text}" if each.spaced else each.text for each in letters]).strip()
    return with_pairs_joined(text)


def _letters(text: PdfTextPage) -> Iterator[tuple[Letter, float]]:
    """Yield each letter with its angle. The library's own wrappers are too slow for a book."""
    page, box, matrix = text.raw, raw.FS_RECTF(), raw.FS_MATRIX()
    spaced = written = False
    last, last_object, run, angle = None, None, 0, 0.0
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(page, index)
        char = "-" if code in _LINE_END_HYPHENS else chr(code if 0 < code < 0x110000 else 0xFFFD)
        if char.isspace():
            written = written or not raw.FPDFText_IsGenerated(page, index)
            # PDFium may take a page for vertical writing, and end a line after every letter.
            spaced = spaced or written or char == " "
            continue
        drawn_by = raw.FPDFText_GetTextObject(page, index)
        address = ctypes.addressof(drawn_by.contents) if drawn_by else 0
        raw.FPDFText_GetLooseCharBox(page, index, box)
        place = Box(box.left, box.bottom, box.right, box.top)
        if address != last_object:
            if last and last.text == char and _is_overprinted(last.box, place):
                continue
            raw.FPDFText_GetMatrix(page, index, matrix)
            last_object, angle = address, math.degrees(math.atan2(matrix.b, matrix.a))
            run = tag if (tag := raw.FPDFPageObj_GetMarkedContentID(drawn_by)) >= 0 else address
            if last and not spaced:
                quarters = round(angle / 90) % 4
                before, after = last.box.turned(quarters), place.turned(quarters)
                spaced = _gap(before, after) > _NARROWEST_SPACE * after.height
        yield (last := Letter(char, place, run, spaced, written)), angle
        spaced = written = False


def _is_overprinted(before: Box, box: Box) -> bool:
    """True for a letter that is drawn again, as a shadow or to look bold."""
    offset = max(abs(box.left - before.left), abs(box.bottom - before.bottom))
    return offset < 0.4 * min(box.right - box.left, box.height)


def _phrases(
    letters: list[Letter], divided: Callable[[Box, Box], bool] = lambda _before, _after: False
) -> Iterator[Phrase]:
    words = [letters[:1]] if letters else []
    for last, letter in pairwise(letters):
        if letter.text.isdigit() and _is_raised(last.box, letter.box):  # Or 49⁹⁹ is 4999.
            letter.text, letter.spaced = f"^{letter.text}", False
        if letter.spaced or (letter.run != last.run and divided(last.box, letter.box)):
            words.append([])
        words[-1].append(letter)
    gaps = [math.inf, *(_gap(a[-1].box, b[0].box) for a, b in pairwise(words)), math.inf]
    phrases = [list(word) for word in words[:1]]
    for at, (before, word) in enumerate(pairwise(words), start=1):
        is_space = _is_space(before, word, gaps[at], (gaps[at - 1], gaps[at + 1]))
        if is_space and not divided(before[-1].box, word[0].box):
            phrases[-1] += word
        else:
            phrases.append(list(word))
    for order, some in enumerate(phrases):
        first = max(some[:3], key=lambda each: each.box.height).box
        left, right = min(it.box.left for it in some), max(it.box.right for it in some)
        text = _LEADER.sub("… ", _marked_up(some)).strip()
        if len(text) == 1 and unicodedata.category(text) == "Co":  # From a font of symbols.
            text = "•"
        yield Phrase(text, left, right, first.middle, max(first.height, 1), order)


def _gap(before: Box, box: Box) -> float:
    """Return the distance in either direction of writing. Between lines it is infinite."""
    if box.bottom != before.bottom and abs(box.middle - before.middle) > box.height * 0.7:
        return math.inf
    return max(box.left - before.right, before.left - box.right)


def _is_raised(before: Box, box: Box) -> bool:
    return (
        box.height < 0.85 * before.height
        and 0.2 < (box.bottom - before.bottom) / before.height < 0.8
        and abs(box.left - before.right) < 0.2 * before.height
    )


def _is_space(
    before: list[Letter], word: list[Letter], gap: float, neighbours: tuple[float, float]
) -> bool:
    """True for a gap between two words of a phrase. In a justified line all are wide, but alike."""
    last, first = before[-1], word[0]
    height = max(last.box.height, first.box.height)
    is_one_run = last.run == first.run
    if not (is_one_run or first.after_written_space):
        return gap < _WIDEST_GAP * height
    if not _WIDEST_SPACE * height < gap < _WIDEST_STRETCH * height:
        return gap <= _WIDEST_SPACE * height
    width = max(first.box.right - first.box.left, 0.1)
    if abs(last.box.right - last.box.left - width) < 0.05 and (gap / width + 0.03) % 1 < 0.06:
        return round(gap / width) == 1  # In a typewriter's font the spaces can be counted.
    figures = sum(any(each.text.isdigit() for each in it) for it in (before, word))
    if min(neighbours) == math.inf:
        return is_one_run and not figures
    return figures < 2 and all(abs(gap - each) < 1 for each in neighbours if each < math.inf)


def _marked_up(letters: list[Letter]) -> str:
    text = ""
    for (struck, link), group in groupby(letters, key=lambda each: (each.struck, each.link)):
        some = list(group)
        words = plain(some)
        if link and link.partition(":")[2].strip("/") not in words:
            words = f"[{words}]({link})"
        text += " " * some[0].spaced + (f"~~{words}~~" if struck else words)
    return text.lstrip()
