"""The pieces of a briefing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


class Excerpt(NamedTuple):
    at: datetime
    text: str
    """The start of a mail; "" if none of it is to be quoted."""


@dataclass(frozen=True)
class Section:
    """A list that is shown whole. Whoever makes it cuts it to size, and counts the rest."""

    heading: str
    lines: Sequence[str]
    """Markdown, one line each, with other people's words passed through `literal`."""
    more: str = ""
    """Says what was left out for room."""
    ids: Sequence[str] = ()
    """For each line, the id by which tools know its mail or event."""
    excerpts: Sequence[Excerpt | None] = ()
    """For each line of mail; None for one that no model should read."""
    numbered: bool = False
    outside: bool = True
    empty: str = ""
    """A sentence that stands for the section while it has no lines."""

    @property
    def text(self) -> str:
        marks = (f"{n}." if self.numbered else "-" for n in range(1, len(self.lines) + 1))
        lines = [f"{mark} {line}" for mark, line in zip(marks, self.lines, strict=True)]
        listed = "\n".join([f"**{self.heading}**", *lines]) if lines else self.empty
        return "\n\n".join(filter(None, (listed, self.more)))


@dataclass(frozen=True)
class Part:
    """What Ivy's own work adds to a briefing. Code appends it, so no model rewords it."""

    text: str
    """Markdown, with its heading."""
    sources: Sequence[str] = ()
    outside: bool = False
