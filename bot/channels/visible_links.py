"""Rewrites links so that their text is their whole address.

A label could name another host, or hide private data that a model put into the path or query.
"""

import re
from collections.abc import Iterator
from itertools import accumulate
from urllib.parse import unquote

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.token import Token

from guard.text import without_closing_punctuation

_WEB = re.compile(r"(https?://)([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
# The three noncharacters stand in for ASCII markers while a WhatsApp message is parsed.
_DISGUISE = re.compile(r"[@%]|[^\x00-\x7f\ufdd0-\ufdd2]")
# Messengers link both by themselves. The second has Greek or Cyrillic letters that pass for Latin.
_LINKED_BY_APPS = re.compile(
    r"https?://[^\s<>\"]+|(?<![\w.-])(?=[\w.-]*[\u0250-\u058f])(?:[\w-]+\.)+[a-z]{2,}\b",
    re.IGNORECASE,
)
_REST_OF_WORD = re.compile(r"[^\w\s]*\w")
_LONGEST_WORD = 200
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


def with_visible_addresses(tokens: list[Token]) -> list[Token]:
    """Return a paragraph's tokens with `[words](address)` as `words (address)`."""
    tokens = list(_unlabelled(tokens))
    has_link = any(token.type == "link_open" for token in tokens)
    if has_link or _LINKED_BY_APPS.search("".join(map(_shown, tokens))):
        for token in tokens:
            token.content = _REORDERING.sub("", token.content)
        tokens = _with_links_set_apart(tokens)
        _name_disguised_hosts(tokens)
    return tokens


def _unlabelled(tokens: list[Token]) -> Iterator[Token]:
    start = None
    for index, token in enumerate(tokens):
        if token.type == "link_open":
            start = index
        elif start is None:
            yield token
        elif token.type == "link_close":
            in_brackets = start > 0 and tokens[start - 1].content.endswith("(")
            opening, label, start = tokens[start], tokens[start + 1 : index], None
            href = opening.attrs["href"] = _destination(str(opening.attrs["href"]))
            address = href if _WEB.match(href) else href.partition(":")[2]
            link = [opening, _text(address), token]
            words = "".join(each.content for each in label).strip()
            if _stands_for(words, address):
                yield from link
            elif in_brackets:
                yield from (*label, _text(": "), *link)
            else:
                yield from (*label, _text(" ("), *link, _text(")"))


def _with_links_set_apart(tokens: list[Token]) -> list[Token]:
    """Put a space between a link and text with which it would read as one, other address."""
    texts = [*map(_shown, tokens)]
    whole, apart = "".join(texts), []
    for token, at in zip(tokens, accumulate(map(len, texts)), strict=True):
        before = whole[max(0, at - _LONGEST_WORD) : at][::-1]
        if token.type == "link_open" and _REST_OF_WORD.match(before):
            apart.append(_text(" "))
        apart.append(token)
        if token.type == "link_close" and _REST_OF_WORD.match(whole, at, at + _LONGEST_WORD):
            apart.append(_text(" "))
    return apart


def _stands_for(words: str, address: str) -> bool:
    """True if a label is empty or itself an address, so that the real one can replace it."""
    is_address = _WEB.match(address) and re.fullmatch(r"(?i)(?:https?://|www\.)\S+", words)
    is_part = "." in words and words.lower() in address.lower()
    return bool(not words or is_address or is_part or words.replace(" ", "") == address)


def _destination(url: str) -> str:
    """Return the address without what stands before an @, and with its host in ASCII."""
    if not (parts := _WEB.match(url)):
        return url
    host = unquote(parts[2]).rpartition("@")[2]
    return normalizeLink(f"{parts[1].lower()}{host}{parts[3]}")


def _name_disguised_hosts(tokens: list[Token]) -> None:
    """Add the true host after an address in plain text that seems to name another.

    The tokens are read as one text, since emphasis within an address does not stop an app.
    """
    texts = [*map(_shown, tokens)]
    ends = [*accumulate(map(len, texts))]
    index = len(tokens) - 1
    for found in reversed([*_LINKED_BY_APPS.finditer("".join(texts))]):
        written = without_closing_punctuation(found[0])
        authority = _authority(written)
        if not _DISGUISE.search(authority):
            continue
        end = found.start() + len(written)
        while index and ends[index - 1] >= end:
            index -= 1
        token, at = tokens[index], end - (ends[index] - len(texts[index]))
        host = _authority(_destination("https://" + authority.partition("\\")[0]))
        token.content = f"{token.content[:at]} (→ {host}){token.content[at:]}"


def _authority(address: str) -> str:
    return parts[2] if (parts := _WEB.match(address)) else address


def _shown(token: Token) -> str:
    """Return a token's text, or a space for code, which must stay as it is written."""
    return " " if token.tag in ("br", "code") else token.content


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
