"""Finding web addresses in text."""

import re

_URL = re.compile(r"https?://[^\s<>\"`‹]+", re.IGNORECASE)


def in_text(text: str) -> list[str]:
    return _URL.findall(text)


def without_closing_punctuation(candidate: str) -> str:
    """Return an address found in a sentence, without the marks that belong to the sentence."""
    url = candidate.rstrip(".,:;!?'’‘”“»«…。，*)]")
    unclosed = url.count("(") > url.count(")")
    return url + ")" if unclosed and candidate.startswith(")", len(url)) else url
