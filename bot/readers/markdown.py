"""Rows of text as a Markdown table."""

from collections.abc import Iterable, Sequence

_MOST_PADDED = 50  # Or one very wide row would multiply the size of all others.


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


def _cell(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.replace("|", r"\|").splitlines())
    return "<br>".join(filter(None, lines))
