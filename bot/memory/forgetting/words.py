"""Telling whether a stored text says something, however it is escaped, spelled or inflected."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from config.text import searchable
from guard import sensitive

_MOST_UNPACKED = 5_000_000
_WORD = re.compile(r"[^\W_]+")
# A date is three words, in any order. A phone number or IBAN is one, however it is spaced.
_TOKEN = re.compile(
    r"(?P<date>\d\d?[./]\d\d?[./]\d{4}|\d{4}-\d\d-\d\d)(?![^\W_])"
    r"|(?P<number>\+?[0-9](?:[ ()./–-]{0,3}[0-9]){6,})(?![^\W_])"
    r"|[^\W_]+"
)
_NUMBER = re.compile(r"\+?[0-9]{7,}")
_IBAN = re.compile(r"[a-z]{2}[0-9]{2}[a-z0-9]{11,30}")
_GAP = r"(?:\(0\)|[ ()./–-]){0,4}"
_WHOLE = r"(?<![^\W_])(?:{})(?![^\W_])"
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_ACCENT = re.compile("[\u0300-\u036f]")
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü"}
_VOWEL = re.compile("[aou]e?|[äöü]")
_SPELLINGS = {
    written: pattern
    for plain, umlaut in _UMLAUTS.items()
    for written, pattern in {
        plain: f"[{plain}{umlaut}]",
        f"{plain}e": f"(?:{plain}e|{umlaut}e?)",
        umlaut: f"(?:{umlaut}|{plain}e?)",
    }.items()
}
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
    einen einer er es für fuer gesagt habe hat ich im ist mein meine meinem meinen meiner mich mir
    mit nutzer oder sie sind über ueber und vergiss vom von war wir wo zu zum zur"""
)
_FORMER = _set("old former previous earlier alt alte alten alter altes frühere früheren früherer")
_EVERYDAY = _set(
    """ivy monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december montag dienstag mittwoch donnerstag freitag
    samstag sonntag januar februar märz mai juni juli oktober dezember uhr tomorrow yesterday"""
)


def fold(text: str) -> str:
    """Return `text` in lower case and without accents, except for umlauts."""
    if "\\" in text:  # Calls hold JSON within JSON.
        text = _JSON_ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else " ", text)
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text).casefold()
    for plain, umlaut in _UMLAUTS.items():
        text = text.replace(f"{plain}\u0308", umlaut)
    return _ACCENT.sub("", text)


def within(value: object) -> str:
    """Return the text in a column of any type."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join([it if isinstance(it, str) else within(it) for it in value if it])
    if isinstance(value, bytes):
        return "\n".join(map(searchable, _unpacked(value)))
    return value if isinstance(value, str) else ""


def _unpacked(content: bytes) -> list[bytes]:
    """Return the names and files in a zip file, or else `content` itself."""
    if content.startswith(b"PK\3\4"):
        # Each kind of damage and compression has its own error.
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as packed:
            parts, room = [], _MOST_UNPACKED
            for member in packed.infolist():
                with packed.open(member) as file:
                    parts += [member.filename.encode(), file.read(room)]
                room -= len(parts[-1])
            return parts
    return [content]


@dataclass(frozen=True)
class Phrase:
    """Words that say something when they all stand close together, in any order."""

    words: tuple[str, ...]
    in_compounds: bool = False
    """Long words also count as part of longer ones."""

    @classmethod
    def of(cls, text: str) -> "Phrase":
        found = dict.fromkeys(_tokens(fold(text)))
        return cls(tuple(word for word in found if word not in _FILLER))

    @property
    def without_age(self) -> "Phrase":
        return Phrase(tuple(word for word in self.words if word not in _FORMER))

    def is_in(self, folded: str) -> bool:
        return self.place_in(folded) is not None

    def place_in(self, folded: str) -> int | None:
        """Return where its longest word stands, if the others are near it."""
        if not (self.words and self._patterns[0][0].search(folded)):
            return None
        first, *others = (whole for _quick, whole in self._patterns)
        reach = _NEAR + 20 * len(others)
        for it in first.finditer(folded):
            start, end = max(0, it.start() - reach), it.end() + reach
            if all(each.search(folded, start, end) for each in others):
                return it.start()
        return None

    def is_mostly_in(self, folded: str) -> bool:
        return 2 * sum(bool(it.search(folded)) for _quick, it in self._patterns) > len(self.words)

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
        """For each word, a quick search that rules out nearly every text, and the exact one."""
        pairs = (
            _number_patterns(word) if _NUMBER.fullmatch(word) else self._word_patterns(word)
            for word in sorted(self.words, key=len, reverse=True)
        )
        return [(re.compile(quick), re.compile(whole)) for quick, whole in pairs]

    def _word_patterns(self, word: str) -> tuple[str, str]:
        if _IBAN.fullmatch(word):
            return _GAP.join(word), _WHOLE.format(_GAP.join(word))
        # On its own, "car" must not find "card". Beside other words that does no harm.
        stem, endings = (_ENDING.sub("", word), _ENDINGS) if self.words[1:] else (word, "s")
        is_long = len(word) >= _LONG_WORD and word.isalpha()
        quick = _in_any_spelling(stem)
        if _UNSPACED.search(word) or (is_long and self.in_compounds):
            return quick, quick
        endings += "|er|ern|en" * is_long  # German: "Hamburger Hafen", "beim Therapeuten".
        return quick, _WHOLE.format(f"{_in_any_spelling(word)}s?|{quick}(?:{endings})?")


def _in_any_spelling(word: str) -> str:
    return _VOWEL.sub(lambda vowel: _SPELLINGS[vowel[0]], word)


def _number_patterns(number: str) -> tuple[str, str]:
    """Match a number with any spacing, and with a country code or the national zero."""
    country = rf"(?:\+|00)[0-9]{{1,3}}{_GAP}"
    digits = number.removeprefix("+")
    if number.startswith(("+", "00")):
        digits = digits.removeprefix("00")
        code, rest = digits[:3], digits[3:]  # The country code is up to three of these.
        national = (rf"(?<![0-9][ -])0?{_spaced(code[length:])}" for length in (1, 2, 3))
        starts = [rf"(?:\+|00)?{_spaced(code)}", *national]
    elif number.startswith("0"):
        starts, rest = [f"0{_GAP}", country], digits[1:]
    else:
        starts, rest = ["", country], digits
    end = _GAP.join(rest)
    return end, _WHOLE.format(f"(?:{'|'.join(starts)}){end}")


def _spaced(digits: str) -> str:
    return "".join(digit + _GAP for digit in digits)


def _tokens(text: str) -> Iterator[str]:
    for iban in sensitive.ibans(text.upper()):
        text = re.sub(_GAP.join(iban), iban.lower(), text, flags=re.IGNORECASE)
    for token in _TOKEN.finditer(text):
        if token["number"]:
            yield re.sub(r"\(0\)|[^+0-9]", "", token[0])
        else:
            yield from _WORD.findall(token[0])


def any_in(phrases: Iterable[Phrase], folded: str) -> bool:
    for phrase in phrases:  # noqa: SIM110 - a generator for each row takes twice as long
        if phrase.is_in(folded):
            return True
    return False


def telling(text: str, *, all_of_them: bool = False) -> set[Phrase]:
    """Return what gives `text` away in any wording: names and numbers, or its longest word."""
    names, long = set(), set()
    for place, written in enumerate(_tokens(text)):
        word = fold(written)
        is_everyday = word in _FILLER or {word, word.removesuffix("s")} & _EVERYDAY
        if is_everyday or re.fullmatch(r"(19|20)\d\d|\d{1,3}", word):
            continue
        if len(word) >= _SHORTEST_NAME and ((place and written[0].isupper()) or not word.isalpha()):
            names.add(word)
        elif len(word) >= _LONG_WORD:
            long.add(word)
    longest = {word for word in long if len(word) == max(map(len, long))}
    return {Phrase.of(word) for word in (names | longest if all_of_them else names or longest)}
