"""The Markdown parser: CommonMark with tables and strikethrough, changed to drop no words."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, autolink
from markdown_it.token import Token

from bot.channels.visible_links import with_visible_addresses

_SAFE_URL = re.compile(r"https?://[^/?#]|mailto:.|tel:.", re.IGNORECASE)
_LANGUAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9+#._-]{0,31}(?!\S)")
_WITH_SCHEME = re.compile(r"<[^<>:]*:")
_DEEPEST_LEVEL = 16  # At level 20 markdown-it silently skips the rest of the input.


class _Dialect(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_SAFE_URL.match(url))


@cache
def parser() -> MarkdownIt:
    """Return the shared parser. It yields no HTML or images, and links only as their address."""
    dialect = _Dialect("commonmark", {"html": False, "breaks": True, "xhtmlOut": False})
    dialect.enable(["table", "strikethrough"])
    # A reference definition would swallow a line such as "[note]: tomorrow".
    dialect.disable(["reference", "image"])
    blocks = dialect.block.ruler
    blocks.at("table", _table_with_surplus_cells, {"alt": ["paragraph"]})
    blocks.before("table", "too_deep", _paragraph_when_too_deep)
    blocks.before("paragraph", "end_of_quote", _ends_quote, {"alt": ["blockquote"]})
    dialect.core.ruler.after("block", "fence_captions", _lift_fence_captions)
    dialect.core.ruler.after("block", "item_numbers", _keep_item_numbers)
    dialect.core.ruler.after("text_join", "links", _tidy_links)
    dialect.inline.ruler.at("autolink", _autolink_with_scheme)
    return dialect


def _autolink_with_scheme(state: StateInline, silent: bool) -> bool:
    """`Ines <ines@example.com>` stays as it is written, so it needs no escape."""
    return bool(_WITH_SCHEME.match(state.src, state.pos)) and autolink(state, silent)


def _paragraph_when_too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return state.level >= _DEEPEST_LEVEL and paragraph(state, start, end, silent)


def _ends_quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line without ">" ends a quote, as in chat. Looking further ahead takes quadratic time."""
    return silent and state.parentType == "blockquote"


def _table_with_surplus_cells(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Cells beyond the header's width, which markdown-it drops, join the row's last cell."""
    first_token = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    row: list[Token] = []
    for token in state.tokens[first_token:]:
        token.attrs.pop("style", None)  # Alignment: the web chat's policy forbids inline styles.
        if token.type == "inline":
            row.append(token)
        elif token.type == "tr_close" and (lines := row[0].map):
            written = escapedSplit(getLine(state, lines[0]).strip().removeprefix("|"))
            cells = (cell.strip() for cell in written[len(row) - 1 :])
            row[-1].content = " | ".join(filter(None, cells))
            row = []
    return True


def _lift_fence_captions(state: StateCore) -> None:
    """Leave only a language after the backticks; other words there go above the block."""
    tokens = []
    for token in state.tokens:
        if token.type == "fence":
            info = token.info.strip()
            language = _LANGUAGE.match(info)
            token.info = language[0] if language else ""
            if info != token.info:
                tokens += [
                    Token("paragraph_open", "p", 1, block=True),
                    Token("inline", "", 0, content=info, children=[]),
                    Token("paragraph_close", "p", -1, block=True),
                ]
        tokens.append(token)
    state.tokens = tokens


def _keep_item_numbers(state: StateCore) -> None:
    """Items keep the numbers they were given, except that "1. 1. 1." counts up."""
    lists: list[tuple[int, int]] = []  # The first number and the one expected next.
    for token in state.tokens:
        if token.type == "ordered_list_open":
            first = int(token.attrs.get("start", 1))
            lists.append((first, first))
        elif token.type == "ordered_list_close":
            lists.pop()
        elif token.type == "list_item_open" and token.info:
            first, expected = lists[-1]
            number = expected if int(token.info) == first else int(token.info)
            if number != expected:
                token.attrs["value"] = number
            token.info = str(number)
            lists[-1] = (first, number + 1)


def _tidy_links(state: StateCore) -> None:
    for token in state.tokens:
        if token.children:
            token.children = with_visible_addresses([*_with_tidy_links(token.children)])


def _with_tidy_links(tokens: list[Token]) -> Iterator[Token]:
    """Make images links, unwrap nested and empty links, and show titles."""
    links: list[Token] = []
    for index, token in enumerate(tokens):
        if token.type == "link_open":
            links.append(token)
            if len(links) == 1 and token.attrs["href"]:
                yield token
        elif token.type == "link_close":
            link = links.pop()
            if not links and link.attrs["href"]:
                yield token
            if title := link.attrs.pop("title", None):
                yield Token("text", "", 0, content=f" ({title})")
        else:
            following = tokens[index + 1] if index + 1 < len(tokens) else token
            if token.type == "text" and following.type == "link_open" and not following.markup:
                token.content = token.content.removesuffix("!")
            yield token
