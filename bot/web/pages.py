"""The text and links of whatever is at an address."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from yarl import URL

from bot.media import reading
from bot.web import fetch, parsing
from config.errors import Problem
from guard import links

_HTML = ("text/html", "application/xhtml+xml")
_LOOKS_LIKE_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    text: str
    links: Sequence[str]


async def read(url: URL, allowed: Sequence[str]) -> Page:
    answer = await fetch.get(url, allowed)
    content = answer.content
    is_html = answer.media_type in _HTML or _LOOKS_LIKE_HTML.match(content)
    if is_html and not content.startswith(b"%PDF-"):
        parsed = await parsing.parse("page", answer)
        return Page(parsed["text"], [*parsed["links"], *links.in_text(parsed["text"])])
    if answer.charset and answer.media_type.startswith("text/"):
        with suppress(LookupError, ValueError):
            content = content.decode(answer.charset).encode()
    document = await reading.read(answer.url.name, answer.media_type, content)
    if not isinstance(document, reading.Document):
        raise Problem("That is a picture or a recording. The owner can send it in the chat.")
    return Page(document.text, links.in_text(document.text))
