"""The text at an address. Parsers are loaded only in a child process."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from yarl import URL

from bot.features.web import fetch
from bot.readers import child, reading
from bot.readers.contents import Document
from bot.system import http
from bot.system.http import Response
from config.errors import UserError
from config.text import decoded, is_binary

_HTML = ("text/html", "application/xhtml+xml")
_LOOKS_LIKE_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)
_SECONDS = 30


async def read(url: URL, allowed: Sequence[str]) -> str:
    return await text_of(await fetch.get(url, allowed))


async def text_of(answer: http.Response) -> str:
    content = answer.content
    is_html = answer.media_type in _HTML or _LOOKS_LIKE_HTML.match(content)
    if not content.startswith(b"%PDF-"):
        if is_html:
            return str(await parse("page", answer))
        is_wide = answer.charset.lower().startswith("utf-16")
        if answer.media_type.startswith("text/") and (is_wide or not is_binary(content)):
            content = decoded(content, answer.charset).encode(errors="replace")
    document = await reading.read(answer.url.name, answer.media_type, content)
    if not isinstance(document, Document):
        raise UserError("That is a picture or a recording. The owner can send it in the chat.")
    return document.text


async def parse(kind: Literal["page", "feed", "duckduckgo"], answer: Response) -> Any:
    arguments = [kind, str(answer.url), answer.charset]
    return await child.run(
        "bot.features.web.parsers",
        arguments,
        answer.content,
        seconds=_SECONDS,
        memory=reading.MEMORY,
    )
