"""Telling whether a stored text says something, however it is escaped, cased or inflected."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

_WORD = re.compile(r"[^\W_]+")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDINGS = "ing|ed|es|en|st|e|s|t|n"
_ENDING = re.compile(rf"(?<=[^\W\d]{{3}})(?:{_ENDINGS})$")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_NEAR = 200
_LONG_WORD = 7
_SHORTEST_NAME = 3


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _set(
    """a about all am an and any anything are as at be been by d did do does everything for forget
    from had has have he her his i in is it its ll m me my of on or our owner please re remember s
    said she t that the their them they this to told user ve was we were what where which who with
    you your alles als auf aus bei besitzer bin bitte das dass dem den der des die du ein eine einem
    einen einer er es fur gesagt habe hat ich im ist mein meine meinem meinen meiner mich mir mit
    nutzer oder sie sind uber und vergiss vom von war wir wo zu zum zur"""
)
_FORMER = _set("old former previous earlier alt alte alten alter altes fruhere fruheren fruherer")
_EVERYDAY = _set(
    """ivy monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december montag dienstag mittwoch donnerstag freitag
    samstag sonntag januar februar marz mai juni juli oktober dezember uhr tomorrow yesterday"""
)


def fold(text: str) -> str:
    if "\\" in text:  # Calls hold JSON within JSON.
        text = _JSON_ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else " ", text)
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return text.casefold()


def within(value: object) -> str:
    """The text in a column of any type."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join([it if isinstance(it, str) else within(it) for it in value if it])
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str) else ""


@dataclass(frozen=True)
class Phrase:
    """Words that say something when they all stand close together, in any order."""

    words: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Phrase":
        found = dict.fromkeys(_WORD.findall(fold(text)))
        return cls(tuple(word for word in found if word not in _FILLER))

    @property
    def without_age(self) -> "Phrase":
        return Phrase(tuple(word for word in self.words if word not in _FORMER))

    def is_in(self, folded: str) -> bool:
        if not self.words or self._patterns[0][0] not in folded:  # Quick, and nearly always so.
            return False
        first, *others = (pattern for _stem, pattern in self._patterns)
        reach = _NEAR + 20 * len(others)
        return any(
            all(
                each.search(folded, max(0, it.start() - reach), it.end() + reach) for each in others
            )
            for it in first.finditer(folded)
        )

    def is_mostly_in(self, folded: str) -> bool:
        return 2 * sum(bool(it.search(folded)) for _stem, it in self._patterns) > len(self.words)

    @cached_property
    def _patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        patterns = []
        for word in sorted(self.words, key=len, reverse=True):
            # On its own, "car" must not find "card". Beside other words that does no harm.
            stem, endings = (_ENDING.sub("", word), _ENDINGS) if self.words[1:] else (word, "s")
            pattern = rf"(?<![^\W_])(?:{word}s?|{stem}(?:{endings})?)(?![^\W_])"
            if _UNSPACED.search(word) or (len(word) >= _LONG_WORD and word.isalpha()):
                pattern = stem  # Also inside a compound.
            patterns.append((stem, re.compile(pattern)))
        return patterns


def any_in(phrases: Iterable[Phrase], folded: str) -> bool:
    for phrase in phrases:  # noqa: SIM110 - a generator for each row takes twice as long
        if phrase.is_in(folded):
            return True
    return False


def telling(text: str, *, all_of_them: bool = False) -> set[Phrase]:
    """The words that would give `text` away in any wording: names and numbers, or long words."""
    names, long = set(), set()
    for place, written in enumerate(_WORD.findall(text)):
        word = fold(written)
        if word in _FILLER or word in _EVERYDAY or re.fullmatch(r"(19|20)\d\d|\d{1,3}", word):
            continue
        if len(word) >= _SHORTEST_NAME and ((place and written[0].isupper()) or not word.isalpha()):
            names.add(word)
        elif len(word) >= _LONG_WORD:
            long.add(word)
    return {Phrase.of(word) for word in (names | long if all_of_them else names or long)}
