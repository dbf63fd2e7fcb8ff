"""Markdown as the channels need it: styled text for messengers, HTML for the web chat."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from markdown_it.token import Token

from bot.channels.dialect import parser
from bot.channels.styled import Mark, Style, Styled, Writer
from guard.text import without_closing_punctuation

_PHONE_COLUMNS = 34
_LONGEST_LABEL = 60  # A label is repeated for every row.
_COLUMN_GAP = "  "
_INDENT = "   "
_BOLD: Mark = ("bold", "")
_EMPHASES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_BARE_URL = re.compile(r"\bhttps?://\w[^\s<>\"`]*", re.IGNORECASE)

_Run = tuple[str, tuple[Mark, ...]]
_Row = list[list[_Run]]


def render(markdown: str) -> Styled:
    """Lay Markdown out as text whose spans are valid Telegram entities."""
    return _Layout().of(parser().parse(markdown))


def to_html(markdown: str) -> str:
    """Return HTML that is safe to insert in a page: no raw tags, images or inline styles."""
    tokens = parser().parse(markdown)
    for token in tokens:
        if token.children:
            token.children = list(_with_bare_links(token.children))
            for child in token.children:
                if child.type == "link_open":
                    child.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}
    return str(parser().renderer.render(tokens, parser().options, {}))


class _Layout:
    """Writes one document's blocks, keeping track of the lists and quotes around them."""

    def __init__(self) -> None:
        self._writer = Writer()
        self._list_depth = 0
        self._quote_depth = 0

    def of(self, document: list[Token]) -> Styled:
        tokens = iter(document)
        for token in tokens:
            match token.type:
                case "paragraph_open":
                    self._prose(_runs(next(tokens)))
                    self._end_block(1 if token.hidden else 2)  # Hidden in a tight list.
                case "heading_open":
                    self._prose(_runs(next(tokens), _BOLD))
                    self._end_block(2)
                case "fence" | "code_block":
                    self._monospace(token.content.removesuffix("\n"), token.info)
                case "hr":
                    self._write("———")
                    self._end_block(2)
                case "table_open":
                    self._table(_rows(tokens))
                case "blockquote_open" | "blockquote_close":
                    self._quote_depth += token.nesting
                    self._end_block(1)
                case "bullet_list_open" | "ordered_list_open":
                    self._list_depth += 1
                case "bullet_list_close" | "ordered_list_close":
                    self._list_depth -= 1
                    self._end_block(1 if self._list_depth else 2)
                case "list_item_open":
                    self._end_block(1)
                    marker = f"{token.info}." if token.info else "•"
                    self._write(f"{_INDENT * (self._list_depth - 1)}{marker} ")
        return self._writer.finish()

    def _write(self, text: str, *marks: Mark) -> None:
        quote: list[Mark] = [("blockquote", "")] if self._quote_depth else []
        self._writer.write(text, *quote, *marks)

    def _end_block(self, newlines: int) -> None:
        self._writer.end_block(newlines, quoted=self._quote_depth > 0)

    def _prose(self, runs: list[_Run]) -> None:
        indent = _INDENT * self._list_depth
        if self._writer.newlines_due:
            self._write(indent)
        for text, marks in runs:
            self._write(text.replace("\n", "\n" + indent), *marks)

    def _monospace(self, text: str, language: str = "") -> None:
        self._end_block(1)
        if text.strip():
            self._write(text, ("pre", language))
        else:
            self._write(language)  # With no code below, it may be a word and not a language.
        self._end_block(1 if self._list_depth else 2)

    def _table(self, rows: list[_Row]) -> None:
        if grid := _grid(rows):
            self._monospace(grid)
            return
        self._end_block(1)
        for block in _blocks(rows):
            for line in block:
                self._prose(line)
                self._end_block(1)
            self._end_block(2)


def _runs(inline: Token, *outer: Mark) -> list[_Run]:
    """Return a line's pieces with their marks. Telegram allows no emphasis around code."""
    runs: list[_Run] = []
    depths = Counter(outer)
    for token in inline.children or []:
        if token.type == "link_open":
            depths["text_link", str(token.attrs["href"])] = 1
        elif token.type == "link_close":
            depths = Counter({mark: n for mark, n in depths.items() if mark[0] != "text_link"})
        elif token.tag in _EMPHASES:
            depths[_EMPHASES[token.tag], ""] += token.nesting
            depths = +depths  # Forgets closed marks, so the rest stay in order of opening.
        elif token.type == "code_inline":
            runs.append((token.content, (("code", ""),)))
        elif text := "\n" if token.tag == "br" else token.content:
            runs.append((text, tuple(depths)))
    return runs


def _rows(tokens: Iterator[Token]) -> list[_Row]:
    rows: list[_Row] = []
    for token in takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(_runs(token))
    return rows


def _grid(rows: list[_Row]) -> str | None:
    """Return the table in aligned columns, or None if it is too wide or holds a link."""
    if any(_has_link(cell) for row in rows for cell in row):
        return None
    texts = [[_plain(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    if sum(widths) + len(_COLUMN_GAP) * (len(widths) - 1) > _PHONE_COLUMNS:
        return None
    texts.insert(1, ["-" * width for width in widths])
    padded = (
        (text + " " * (width - _width(text)) for text, width in zip(row, widths, strict=True))
        for row in texts
    )
    return "\n".join(_COLUMN_GAP.join(row).rstrip() for row in padded)


def _blocks(rows: list[_Row]) -> Iterator[list[list[_Run]]]:
    """Yield one block of "Header: value" lines for each row of a table."""
    header, *body = rows
    labels = [_plain(cell) for cell in header]
    # Headers that the labels below will not show in full come first, once.
    yield [
        cell
        for column, cell in enumerate(header)
        if len(labels[column]) > _LONGEST_LABEL
        or _has_link(cell)
        or (cell and not any(row[column] for row in body))
    ]
    prefixes: list[list[_Run]] = [
        [(_shortened(label) + ":", (_BOLD,)), (" ", ())] if label else [] for label in labels
    ]
    for row in body:
        yield [prefix + cell for prefix, cell in zip(prefixes, row, strict=True) if cell]


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"


def _plain(runs: list[_Run]) -> str:
    return "".join(text for text, _ in runs)


def _has_link(runs: list[_Run]) -> bool:
    return any(style == "text_link" for _, marks in runs for style, _ in marks)


def _width(text: str) -> int:
    """Return the monospace columns: two for emoji and East Asian text, none for accents."""
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in visible)


def _with_bare_links(tokens: list[Token]) -> Iterator[Token]:
    link_depth = 0
    for token in tokens:
        if token.tag == "a":
            link_depth += token.nesting
        if token.type != "text" or link_depth:
            yield token
            continue
        position = 0
        for found in _BARE_URL.finditer(token.content):
            url = without_closing_punctuation(found[0])
            yield Token("text", "", 0, content=token.content[position : found.start()])
            yield Token("link_open", "a", 1, attrs={"href": url})
            yield Token("text", "", 0, content=url)
            yield Token("link_close", "a", -1)
            position = found.start() + len(url)
        yield Token("text", "", 0, content=token.content[position:])
