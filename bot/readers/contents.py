"""What a file can turn out to be, and how much of it is too much."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from config.errors import UserError
from config.i18n import _, number
from config.text import storable

MAX_CHARACTERS = 20_000_000
HIDDEN_ROW = "[hidden] "
"""Starts the line of a sheet's row that is hidden or filtered out."""

_SCAN = re.compile(r"^\[Page ([1-9][0-9]{0,5}) is a picture\]$", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    text: str
    """A page that must be looked at has a `scan_mark` in it, and is drawn when its turn comes."""
    exact: str = ""
    """For sums over a workbook: its text with each stored number unrounded, and `=` before it."""


@dataclass(frozen=True)
class Picture:
    jpeg: bytes


@dataclass(frozen=True)
class Recording:
    seconds: float | None
    extension: str  # As speech APIs want it: ogg, mp3, m4a, wav, webm or flac.


def scan_mark(page: int) -> str:
    """Return the line that stands for a page's picture."""
    return f"[Page {page} is a picture]"


def scanned_pages(text: str) -> list[int]:
    """Return the pages whose `scan_mark` is in `text`, which may be a part of a document."""
    return list(dict.fromkeys(map(int, _SCAN.findall(text))))


def is_whole(text: str) -> bool:
    """False if `text` says that part of its file is a scan, or is not in it for another reason."""
    return not (_SCAN.search(text) or re.search(r"^\[(Not read|Left out): ", text, re.MULTILINE))


def without_scans(text: str, notice: str) -> str:
    """Return `text` with a notice for each `scan_mark`, where the pages cannot be drawn."""
    return _SCAN.sub(notice, text)


def document(lines: Iterable[str]) -> Document:
    """Join the lines. It stops at the limit, so a huge file is refused without being read out."""
    kept = []
    length = -1  # The last line has no line end.
    for line in lines:
        length += len(line) + 1
        if length > MAX_CHARACTERS:
            raise UserError(
                _(
                    "This file has more than {limit} characters. Send only the part that matters."
                ).format(limit=number(MAX_CHARACTERS))
            )
        kept.append(line)
    # Broken PDF fonts yield NULs and lone surrogates, which databases refuse.
    text = storable("\n".join(kept))
    if not text.strip():
        raise UserError(
            _("There is no text in this file. If it holds pictures, send those as photos.")
        )
    return Document(text.strip("\n"))
