"""Writing Markdown tables, and taking the links and pictures out of Markdown."""

import re
from collections.abc import Iterable, Sequence

_MOST_PADDED = 50  # Or one very wide row would multiply the size of all others.
_PICTURE_OR_ADDRESS = re.compile(r"\[image: [^\[\]]*\] ?|<https?://[^\s<>]*>")
_LINK = re.compile(r"\[([^\[\]]*)\]\(([^()\s]*(?:\([^()\s]*\)[^()\s]*)?)\)")


def markdown_table(rows: Iterable[Sequence[str]]) -> str:
    """Return a table with the first row as its head. Empty cells stay, and each row is a line."""
    cells = [[_cell(text) for text in row] for row in rows]
    if not (width := max(map(len, cells), default=0)):
        return ""
    head, *body = cells
    lines = [
        head + [""] * (width - len(head)),
        ["---"] * width,
        *(row + [""] * (min(width, _MOST_PADDED) - len(row)) for row in body),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def prose(markdown: str) -> str:
    """Return the text without pictures and where links lead, which would fill a short excerpt."""
    return _LINK.sub(r"\1", _PICTURE_OR_ADDRESS.sub("", markdown)).strip()


def with_bare_links(markdown: str) -> str:
    """Return the text with each link's address set apart, so that nothing after it runs into it."""
    return _LINK.sub(r"\1 <\2> ", markdown)


def _cell(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.replace("|", r"\|").splitlines())
    return "<br>".join(filter(None, lines))
