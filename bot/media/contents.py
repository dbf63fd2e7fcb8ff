"""What a file can turn out to be, and how much of it is too much."""

from collections.abc import Iterable
from dataclasses import dataclass

from config.errors import Problem
from config.i18n import _, number

MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Document:
    text: str


@dataclass(frozen=True)
class Picture:
    jpeg: bytes


@dataclass(frozen=True)
class Recording:
    seconds: float | None
    extension: str  # As speech APIs want it: ogg, mp3, m4a, wav, webm or flac.


def document(lines: Iterable[str]) -> Document:
    """Stops asking for lines at the limit, so a huge file is refused without being read out."""
    kept = []
    length = -1  # The last line has no line end.
    for line in lines:
        length += len(line) + 1
        if length > MAX_CHARACTERS:
            raise Problem(
                _(
                    "This file has more than {limit} characters. Send only the part that matters."
                ).format(limit=number(MAX_CHARACTERS))
            )
        kept.append(line)
    # Broken PDF fonts yield NULs and lone surrogates, which databases refuse.
    text = "\n".join(kept).replace("\0", "").encode(errors="replace").decode()
    if not text.strip():
        raise Problem(
            _("There is no text in this file. If it holds pictures, send those as photos.")
        )
    return Document(text.strip("\n"))
