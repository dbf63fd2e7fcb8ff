"""Searching long texts without holding up the other threads."""

import re
from collections.abc import Iterator

_WINDOW, _OVERLAP = 100_000, 20_000


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Like `finditer`, but a window at a time: while `re` searches, no other thread runs."""
    start = 0
    while start < len(text):
        stop = start + _WINDOW
        found = pattern.search(text, start, stop + _OVERLAP)
        if not found or found.start() >= stop:
            start = stop
        elif whole := pattern.match(text, found.start()):
            yield whole
            start = max(whole.end(), whole.start() + 1)
        else:
            start = found.start() + 1
