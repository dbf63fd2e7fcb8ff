"""Web pages that were saved as a file."""

import plistlib
from email import message_from_bytes

from bot.readers.contents import Document, document
from bot.readers.html import markdown
from config.text import decoded


def read(content: bytes) -> Document:
    return document([markdown(decoded(content, is_html=True))])


def read_mhtml(content: bytes) -> Document:
    """Read an MHTML file. Each frame or sheet is a page of its own in it."""
    parts = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip()).walk()
    return document(
        f"{markdown(decoded(page, part.get_content_charset(), is_html=True))}\n"
        for part in parts
        if part.get_content_type() == "text/html"
        and isinstance(page := part.get_payload(decode=True), bytes)
    )


def read_webarchive(content: bytes) -> Document:
    """Read the format in which Safari saves a page, with the pages in its frames."""
    archives = [plistlib.loads(content)]
    archives += archives[0].get("WebSubframeArchives", [])
    return document(
        f"{markdown(decoded(page['WebResourceData'], charset, is_html=True))}\n"
        for page in (archive["WebMainResource"] for archive in archives)
        for charset in [page.get("WebResourceTextEncodingName")]
        if "html" in page["WebResourceMIMEType"]
    )
