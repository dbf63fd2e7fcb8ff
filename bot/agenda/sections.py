"""What an outside source gives to a briefing."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    heading: str
    lines: Sequence[str]
    """Markdown, one line each, with other people's words passed through `literal`."""
    links: Sequence[str] = ()
    """Addresses in the fetched material, which may then be read without a tap."""


@dataclass(frozen=True)
class Part:
    """What Ivy's own work adds to a briefing. Code appends it, so no model rewords it."""

    text: str
    """Markdown, with its heading."""
    sources: Sequence[str] = ()
    outside: bool = False
