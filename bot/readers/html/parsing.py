"""HTML as a tree, however deeply it is nested."""

import re
from collections import Counter
from itertools import islice

import turbohtml
from turbohtml import Document, TokenType

_DEEPEST = 512  # Below this the parser keeps the text, but no longer inside its elements.
_KEPT = 40  # Open wrappers, at the outside and at the inside.
_BLOCKS = {"div", "center", "section", "article", "blockquote", "table", "ul", "ol"}
_CANNOT_PILE_UP = re.compile(
    r"a|p|li|d[dt]|t[rdh]|t(head|body|foot)|col(group)?|option|[bh]r|wbr|img|input|meta|link|area"
    r"|source|html|head|body|style|script|title|textarea"
)
_MATTERS = re.compile(r"^<(s|del|strike)\b|display\s*:\s*none|hidden|line-through", re.IGNORECASE)


def parse(html: str) -> Document:
    """Return the tree that a browser builds."""
    document = _tree(html)
    depths: dict[object, int] = {}
    for element in document.iter_elements():
        depths[element] = depths.get(element.parent, 0) + 1
        if depths[element] >= _DEEPEST:
            return _tree(_flattened(html))
    return document


def first_tags(html: str, count: int) -> str:
    """Return the start of `html` with that many tags. They cost the time, not its length."""
    beyond = next(islice(re.finditer("<", html), count, None), None)
    return html[: beyond.start()] if beyond else html


def _tree(html: str) -> Document:
    return turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)


def _flattened(html: str) -> str:
    """Return `html` without the wrappers in the middle of its deepest nests."""
    pieces: list[str] = []
    opened: list[tuple[str, int]] = []
    dropped: set[int] = set()
    counts: Counter[str] = Counter()
    for token in turbohtml.tokenize(html, resolve_references=False, capture_source=True):
        tag = token.tag or ""
        pieces.append((token.data if token.type == TokenType.TEXT else token.source) or "")
        if token.type == TokenType.START_TAG and not _CANNOT_PILE_UP.fullmatch(tag):
            opened.append((tag, len(pieces) - 1))
            counts[tag] += 1
            if len(opened) > 2 * _KEPT:
                name, start = opened[-_KEPT]
                if not _MATTERS.search(pieces[start]):
                    pieces[start] = _stand_in(name)
                    dropped.add(start)
        elif counts[tag] and token.type == TokenType.END_TAG:
            name = ""
            while name != tag:
                name, start = opened.pop()
                counts[name] -= 1
            if start in dropped:
                pieces[-1] = _stand_in(tag)
    return "".join(pieces)


def _stand_in(tag: str) -> str:
    return "<div></div>" if tag in _BLOCKS else ""
