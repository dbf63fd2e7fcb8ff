"""Writing a text file back as its program saved it."""

import re

from config.text import decoded

_WRITTEN_IN = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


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
