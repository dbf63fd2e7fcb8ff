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
