"""Markdown from HTML, reduced to its words or freed of its link marks."""

import re

_PICTURE_OR_ADDRESS = re.compile(r"\[image: [^\[\]]*\] ?|<https?://[^\s<>]*>")
_LINK = re.compile(r"\[([^\[\]]*)\]\(([^()\s]*(?:\([^()\s]*\)[^()\s]*)?)\)")


def prose(markdown: str) -> str:
    """Return the text without pictures and where links lead, which would fill a short excerpt."""
    return _LINK.sub(r"\1", _PICTURE_OR_ADDRESS.sub("", markdown)).strip()


def with_bare_links(markdown: str) -> str:
    """Return the text with each link's address set apart, so that nothing after it runs into it."""
    return _LINK.sub(r"\1 <\2> ", markdown)
