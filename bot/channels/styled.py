"""Formatted text that belongs to no channel: building it, and cutting it into messages."""

import re
import unicodedata
from collections import deque
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

Style = Literal["bold", "italic", "strikethrough", "code", "pre", "text_link", "blockquote"]
Mark = tuple[Style, str]  # A style and its detail, not yet given a place.
_VISIBLE = re.compile(r"\S")
_JOINER = "\u200d"
_EMOJI_MODIFIER = re.compile("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")  # Skin tones, tags.
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))


@dataclass(frozen=True)
class StyleSpan:
    """A style over `text[start:end]`, in code points. `detail` is a URL or a code language."""

    style: Style
    start: int
    end: int
    detail: str = ""


@dataclass(frozen=True)
class Styled:
    """Text with its spans, which are in order of their start, the outermost first."""

    text: str
    spans: tuple[StyleSpan, ...] = ()


class Writer:
    """Builds a `Styled` from left to right, so that spans can nest but never overlap."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._open: list[tuple[Mark, int, int]] = []  # With its start and its order of opening.
        self._opened = 0
        self._closed: dict[int, StyleSpan] = {}
        self.newlines_due = 0

    def write(self, text: str, *marks: Mark) -> None:
        """Add text under `marks`, outermost first. Marks that are already open run on."""
        if not text:
            return
        shared = 0
        for mark, (open_mark, _, _) in zip(marks, self._open, strict=False):
            if mark != open_mark:
                break
            shared += 1
        self._close(keep=shared)
        self._append("\n" * self.newlines_due)
        self.newlines_due = 0
        for mark in marks[shared:]:
            self._open.append((mark, self._length, self._opened))
            self._opened += 1
        self._append(text)

    def end_block(self, newlines: int, *, quoted: bool) -> None:
        """End every style but a continuing quote. The newlines appear only if text follows."""
        in_quote = quoted and bool(self._open) and self._open[0][0][0] == "blockquote"
        self._close(keep=1 if in_quote else 0)
        if self._length:
            self.newlines_due = max(self.newlines_due, newlines)

    def finish(self) -> Styled:
        self._close(keep=0)
        text = "".join(self._pieces)
        spans = (self._closed[order] for order in range(self._opened))
        return Styled(text, tuple(span for span in spans if text[span.start : span.end].strip()))

    def _append(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)

    def _close(self, keep: int) -> None:
        while len(self._open) > keep:
            (style, detail), start, order = self._open.pop()
            self._closed[order] = StyleSpan(style, start, self._length, detail)


def utf16_length(text: str) -> int:
    """Return the length as messengers count it: most emoji are two units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def split(styled: Styled, limit: int, max_spans: int = 100) -> list[Styled]:
    """Return parts of at most `limit` UTF-16 units and `max_spans` spans, in order.

    Only whitespace at the edges of parts is dropped, so blank text has no parts. A span across a
    cut continues in the next part.
    """
    if limit < 2:
        raise ValueError("The limit must leave room for any one character.")
    text = styled.text
    spans = deque(sorted(styled.spans, key=lambda span: (span.start, -span.end)))
    parts = []
    position = 0
    while visible := _VISIBLE.search(text, position):
        first = visible.start()
        start = max(position, text.rfind("\n", position, first) + 1)  # Keeps the indentation.
        if utf16_length(text[start : first + 1]) > limit:
            start = first
        end = start + limit
        if one_too_many := next(islice(spans, max_spans, None), None):
            end = min(end, max(one_too_many.start, first + 1))
        end = start + _fitting(text[start:end], limit)
        position = _cut(text, first, end)
        part = text[start:position].rstrip()
        parts.append(Styled(part, _clip(_take(spans, position), part, start)[:max_spans]))
        if text.startswith(" ", position):
            position += 1
    return parts


def _fitting(text: str, limit: int) -> int:
    """Return how many leading characters fit in `limit` units."""
    units = 0
    for count, char in enumerate(text):
        units += 2 if char > "\uffff" else 1
        if units > limit:
            return count
    return len(text)


def _cut(text: str, first: int, end: int) -> int:
    """Return the best place to cut, after the character at `first` and no later than `end`."""
    if end == len(text):
        return end
    for separator in ("\n\n", "\n", " "):
        if (found := text.rfind(separator, first, end + len(separator))) != -1:
            return found
    return next((at for at in range(end, first, -1) if not _joined(text, first, at)), end)


def _joined(text: str, first: int, at: int) -> bool:
    """True if the characters either side of `at` are drawn as one."""
    before, after = text[at - 1], text[at]
    if before in _FLAG_LETTERS and after in _FLAG_LETTERS:
        letters = at - first - len(text[first:at].rstrip(_FLAG_LETTERS))
        return letters % 2 == 1
    return (
        _JOINER in (before, after)
        or unicodedata.category(after).startswith("M")
        or bool(_EMOJI_MODIFIER.match(after))
    )


def _take(spans: deque[StyleSpan], cut: int) -> list[StyleSpan]:
    """Pop the spans that start before `cut`. Those that run past it also stay in the queue."""
    taken = []
    while spans and spans[0].start < cut:
        taken.append(spans.popleft())
    spans.extendleft(span for span in reversed(taken) if span.end > cut)
    return taken


def _clip(spans: list[StyleSpan], part: str, offset: int) -> tuple[StyleSpan, ...]:
    moved = (
        replace(span, start=max(span.start - offset, 0), end=min(span.end - offset, len(part)))
        for span in spans
        if span.end > offset
    )
    return tuple(span for span in moved if part[span.start : span.end].strip())
