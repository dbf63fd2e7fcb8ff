"""Markdown from HTML, reduced to its words."""

import re

_PICTURE_OR_ADDRESS = re.compile(r"\[image: [^\[\]]*\] ?|<https?://[^\s<>]*>")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*(?:\([^()\s]*\)[^()\s]*)?\)")


def prose(markdown: str) -> str:
    """Return the text without pictures and where links lead, which would fill a short excerpt."""
    return _LINK.sub(r"\1", _PICTURE_OR_ADDRESS.sub("", markdown)).strip()
