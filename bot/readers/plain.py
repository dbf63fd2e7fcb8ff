"""Text files and contact cards: reading them, and writing them back in their own encoding."""

import re

from bot.readers.contents import Document, document
from config.errors import UserError
from config.i18n import _
from config.text import decoded, is_binary

# A property goes on over indented lines or, in vCard 2.1, over bare lines of base64.
_EMBEDDED = re.compile(
    r"^([\w-]+\.)?(PHOTO|LOGO|SOUND)[;:].*\n([ \t].*\n|[A-Za-z0-9+/=]*\n)*",
    re.IGNORECASE | re.MULTILINE,
)
_WRITTEN_IN = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def read(content: bytes) -> Document:
    if is_binary(content):
        raise UserError(
            _(
                "This file is not text or another format that I know. "
                "Save it as a PDF or as UTF-8 text, or send a photo."
            )
        )
    text = decoded(content).replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r"\s*BEGIN:VCARD", text, re.IGNORECASE):
        text = _EMBEDDED.sub("", text)
    return document([text.rstrip("\n")])


def as_saved(content: bytes) -> tuple[str, str] | None:
    """Return the text, with any byte-order mark, and the encoding that makes these bytes of it."""
    text = decoded(content)
    ways = ((each, name) for name in _WRITTEN_IN for each in (text, f"\ufeff{text}"))
    return next((way for way in ways if way[0].encode(way[1], "replace") == content), None)


def rewritten(text: str, before: bytes) -> bytes:
    """Return a file's new text in its old encoding and line ends, so that its program opens it.

    If that encoding lacks a character, it is UTF-8 with the mark that Excel and Notepad go by.
    """
    old, encoding = as_saved(before) or ("\ufeff", "utf-8")
    if old.count("\r\n") == old.count("\n") > 0:
        text = re.sub(r"\r?\n", "\r\n", text)
    plain = text.removeprefix("\ufeff")
    needs_mark = old.startswith("\ufeff") and not (encoding == "utf-8" and plain.isascii())
    content = (f"\ufeff{plain}" if needs_mark else text).encode(encoding, "replace")
    return content if decoded(content) == plain else plain.encode("utf-8-sig")
