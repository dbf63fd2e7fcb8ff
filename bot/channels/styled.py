"""Formatted text that belongs to no channel: the characters, and the styles laid over them."""

from dataclasses import dataclass
from typing import Literal

Style = Literal["bold", "italic", "strikethrough", "code", "pre", "text_link", "blockquote"]
Mark = tuple[Style, str]  # A style and its detail, not yet given a place.


@dataclass(frozen=True)
class Span:
    """A style over `text[start:end]`, in code points. `detail` is a URL or a code language."""

    style: Style
    start: int
    end: int
    detail: str = ""


@dataclass(frozen=True)
class Styled:
    """Text with its spans, which are in order of their start, the outermost first."""

    text: str
    spans: tuple[Span, ...] = ()


class Writer:
    """Builds a `Styled` from left to right, so that spans can nest but never overlap."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._open: list[tuple[Mark, int, int]] = []  # With its start and its order of opening.
        self._opened = 0
        self._closed: dict[int, Span] = {}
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
            self._closed[order] = Span(style, start, self._length, detail)
