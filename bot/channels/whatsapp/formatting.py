"""Markdown in WhatsApp's markers, which work only at the edges of words and have no escape."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.channels.markup import render
from bot.channels.styled import Styled, StyleSpan, split, utf16_length

_MARKERS = {"bold": "*", "italic": "_", "strikethrough": "~", "code": "`"}
_LOOKALIKES = {"*": "∗", "_": "ˍ", "~": "∼", "`": "ˋ"}
_FENCE = "```"
_ADDRESS = re.compile(r"(?:https?://|www\.)\S*[^\s.,:;!?)]|(?<![\w.+~*-])[\w.+~*-]+@[\w.-]*\w")
_BARE_URL = re.compile(r"(?<!\]\()(?<!<)https?://[\w.~*:/?#@!$&+,;=%-]*[a-zA-Z0-9/=]", re.ASCII)
# Unicode's noncharacters stand in for a URL's markers while the Markdown is parsed.
_HIDE = str.maketrans("*_~", "\ufdd0\ufdd1\ufdd2")
_SHOW = str.maketrans("\ufdd0\ufdd1\ufdd2", "*_~")
_TARGET = re.compile(r"""(\]\(\s*+[^\s)]*+)(?=\s*+[)"'(])""")  # Of a link: left as it is.


def pieces(markdown: str, limit: int) -> list[str]:
    """Return messages of at most `limit` UTF-16 units, each with its own markers closed.

    Raises ValueError if the limit leaves no room for a character between its markers.
    """
    styled = _rendered(markdown)
    room = limit
    while True:  # What the markers take depends on where the cuts fall.
        marked = [_marked(part) for part in split(styled, room, max_spans=len(styled.spans) + 1)]
        longest = max(map(utf16_length, marked), default=0)
        if longest <= limit:
            return marked
        room = room * limit // longest


def _rendered(markdown: str) -> Styled:
    """Render Markdown without reading `https://example.com/__init__` as emphasis."""
    parts = _TARGET.split(markdown)
    parts[::2] = [_BARE_URL.sub(lambda url: url[0].translate(_HIDE), part) for part in parts[::2]]
    styled = render("".join(parts))
    return replace(styled, text=styled.text.translate(_SHOW))


def _marked(part: Styled) -> str:
    written, done = [], 0
    for block in (span for span in part.spans if span.style == "pre"):
        # A fence inside the code would end it; a zero-width space breaks that fence up.
        code = re.sub(r"``(?=`)", "``\u200b", part.text[block.start : block.end])
        written += [_prose(part, done, block.start), f"{_FENCE}\n{code}\n{_FENCE}"]
        done = block.end
    return "".join([*written, _prose(part, done, len(part.text))])


def _prose(part: Styled, start: int, end: int) -> str:
    lines = []
    for line in part.text[start:end].split("\n"):
        spans = list(_within(part.spans, line, start))
        quote = "> " if any(span.style == "blockquote" for span in spans) else ""
        lines.append(quote + _line(line, [span for span in spans if span.style in _MARKERS]))
        start += len(line) + 1
    return "\n".join(lines)


def _within(spans: tuple[StyleSpan, ...], line: str, offset: int) -> Iterator[StyleSpan]:
    """Yield each span's share of one line, without the spaces at its ends."""
    for span in spans:
        start, end = max(span.start - offset, 0), max(span.end - offset, 0)
        if words := line[start:end].strip():
            start = line.index(words, start)
            yield replace(span, start=start, end=start + len(words))


def _line(line: str, spans: list[StyleSpan]) -> str:
    addresses = {at for found in _ADDRESS.finditer(line) for at in range(*found.span())}
    code = {at for span in spans if span.style == "code" for at in range(span.start, span.end)}
    chars = list(line)
    for marker in _LOOKALIKES:
        for at in _paired(line, marker, addresses | code):
            chars[at] = _LOOKALIKES[marker]
    # A literal marker that is left over could pair with one of ours, so that style gives way.
    taken = {
        char
        for at, char in enumerate(chars)
        if char in _LOOKALIKES
        and (char == "`" or (at not in code and (_opens(line, at) or _closes(line, at))))
    }
    for span in reversed(spans):  # Innermost first.
        marker = _MARKERS[span.style]
        if marker not in taken and (span.style == "code" or _markable(line, span, addresses)):
            chars[span.start] = marker + chars[span.start]
            chars[span.end - 1] += marker
    return "".join(chars)


def _markable(line: str, span: StyleSpan, addresses: set[int]) -> bool:
    """True if a span can take markers. They would show inside a word, or join an address."""
    in_word = line[span.start - 1 : span.start].isalnum() or line[span.end : span.end + 1].isalnum()
    return not in_word and not {span.start, span.end - 1} & addresses


def _paired(line: str, marker: str, untouchable: set[int]) -> Iterator[int]:
    """Yield the positions of literal markers that WhatsApp would take for a style."""
    opened: list[int] = []
    for at, char in enumerate(line):
        if char != marker or at in untouchable:
            continue
        if opened and at > opened[-1] + 1 and _closes(line, at):
            yield from (opened.pop(), at)
        elif _opens(line, at):
            opened.append(at)


def _opens(line: str, at: int) -> bool:
    return not line[at - 1 : at].isalnum() and bool(line[at + 1 : at + 2].strip())


def _closes(line: str, at: int) -> bool:
    return bool(line[at - 1 : at].strip()) and not line[at + 1 : at + 2].isalnum()
