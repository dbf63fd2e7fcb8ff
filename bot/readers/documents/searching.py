"""Finding words in a long text, however they are capitalised, accented or broken over lines."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from bot.readers.documents.outline import Piece
from config.errors import UserError
from config.patterns import matches

_LONGEST_QUERY = 300
_AROUND = 150
_WHOLE_ROW = 600
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"}
_UMLAUTS_IN_QUERY = re.compile("ae|oe|ue|ss|.")
_ALIKE = ("'’‘", '"“”„', "-‐‑–−")
_HYPHENATION = r"(?:\xad\s*|-[ ]*\n\s*)?"


class Hit(NamedTuple):
    piece: Piece
    start: int
    end: int

    def context(self, *, is_row: bool) -> str:
        text = self.piece.text
        if is_row and len(text) <= _WHOLE_ROW:
            return text
        start, end = max(0, self.start - _AROUND), self.end + _AROUND
        return "…" * bool(start) + " ".join(text[start:end].split()) + "…" * (end < len(text))


class Matches(NamedTuple):
    hits: list[Hit]
    """Matches that stand close together are one hit."""
    times: int
    is_phrase: bool
    """False if the words were found only apart."""


def search(pieces: Sequence[Piece], query: str, *, wrapped: bool) -> Matches:
    """Find a phrase, or one of several with `|` between them. Failing that, all of its words.

    In a `wrapped` text, a phrase may go on in the next piece.
    """
    phrases = [words for each in query.split("|") if (words := each.strip().strip('"').split())]
    if not phrases or len(query) > _LONGEST_QUERY:
        raise UserError("Give find a few words, with | between alternatives.")
    found = _found(pieces, pattern(" ".join(words) for words in phrases), wrapped=wrapped)
    if found.hits or all(len(words) == 1 for words in phrases):
        return found
    needed = [[pattern([word]) for word in words] for words in phrases]
    holding = [
        piece
        for piece in pieces
        if any(all(any(matches(word, piece.text)) for word in words) for words in needed)
    ]
    longest = pattern(max(words, key=len) for words in phrases)
    return _found(holding, longest, wrapped=False)._replace(is_phrase=False)


def pattern(phrases: Iterable[str]) -> re.Pattern[str]:
    """Return what matches any of the phrases. "Baeckerei" and "Bäckerei" match each other."""
    spelled = (
        r"\s+".join(
            _HYPHENATION.join(map(_letter, _UMLAUTS_IN_QUERY.findall(word)))
            for word in unicodedata.normalize("NFC", phrase).lower().split()
        )
        for phrase in phrases
    )
    return re.compile("|".join(spelled), re.IGNORECASE)


def _found(pieces: Sequence[Piece], wanted: re.Pattern[str], *, wrapped: bool) -> Matches:
    hits, count = [], 0
    for index, piece in enumerate(pieces):
        text, shown_to = piece.text, -1
        if wrapped and index + 1 < len(pieces):
            text += f"\n{pieces[index + 1].text[:_LONGEST_QUERY]}"
        for match in matches(wanted, text):
            if match.start() >= len(piece.text):
                break
            count += 1
            if match.end() > shown_to:
                shown = piece._replace(text=text) if match.end() > len(piece.text) else piece
                hits.append(Hit(shown, *match.span()))
                shown_to = max(match.end() + _AROUND, _WHOLE_ROW * (len(text) <= _WHOLE_ROW))
    return Matches(hits, count, is_phrase=True)


@cache
def _letter(written: str) -> str:
    for umlaut, pair in _UMLAUTS.items():
        if written in (umlaut, pair):
            apart = unicodedata.normalize("NFD", umlaut)
            return f"(?:{umlaut}|{apart}|{_letter(pair[0])}{_HYPHENATION}{_letter(pair[1])})"
    if alike := next((each for each in _ALIKE if written in each), None):
        return f"[{re.escape(alike)}]"
    if not written.isalpha():
        return re.escape(written)
    base = unicodedata.normalize("NFD", written)[0]
    latin = map(chr, range(0xC0, 0x180))
    accented = (each for each in latin if unicodedata.normalize("NFD", each)[0] == base)
    return f"[{written}{base}{''.join(accented)}][\u0300-\u036f]?"
