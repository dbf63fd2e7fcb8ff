"""Web pages that were saved as a file."""

import plistlib
from collections.abc import Iterator
from email import message_from_bytes

from bot.readers.contents import Document, document
from bot.readers.html import markdown
from config.text import decoded


def read(kind: str, content: bytes) -> Document:
    """Read HTML, MHTML or a web archive. In the last two, each frame is a page of its own."""
    if kind == "html":
        return document([markdown(decoded(content, is_html=True))])
    pages = _in_mhtml(content) if kind == "mhtml" else _in_webarchive(content)
    return document(f"{markdown(decoded(*page, is_html=True))}\n" for page in pages)


def _in_mhtml(content: bytes) -> Iterator[tuple[bytes, str | None]]:
    for part in message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip()).walk():
        page = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
        if isinstance(page, bytes):
            yield page, part.get_content_charset()


def _in_webarchive(content: bytes) -> Iterator[tuple[bytes, str | None]]:
    main = plistlib.loads(content)
    for archive in (main, *main.get("WebSubframeArchives", [])):
        if "html" in (page := archive["WebMainResource"])["WebResourceMIMEType"]:
            yield page["WebResourceData"], page.get("WebResourceTextEncodingName")
