"""Turns a sentence into the tokens of `time_words`, each with the place of its typed words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache

from bot.agenda import time_words as words
from bot.agenda import time_zones

_LONGEST_NAME = 5
# A comma or a slash between letters parts words even without a space.
_WORD = re.compile(r"\S+?(?:(?<=[^\W\d])[,;](?=\w)|(?<=\d)[,;](?=[^\W\d])|(?=\s|$))")
_AROUND = '()[]"“”„«»*_,;:!?…~'
_DIGITS = r"\d+(?:[.,:/]\d+)*\.?"
_PIECE = re.compile(
    rf"(?P<ordinal>\d+)(?:st|nd|rd|th|te[nr]?)(?![a-z])|{_DIGITS}|[ap]\.m|[a-z']+|[^./]"
)
_DASHED_DATE = re.compile(r"\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-\d\d(?:\d\d)?")
_OFFSET = re.compile(r"(?:utc|gmt)[+-]\d\d?(?::?\d\d)?")
_AFTER_DIGITS = {"s": "sec", "m": "minute", "h": "h", "d": "day", "w": "week", "x": "times"}
_AFTER_CLOCK = {"am": "a.m", "a": "a.m", "p": "pm", "ish": "sharp"}
_GERMAN_DAY = re.compile(r"\w+tag\w*|mittwoch\w*|\d+\.\S*|\w+[st]ten|morgen|abend|wochenende")
_GERMAN_CLOCK = re.compile(r"um \d|\d+[:.]\d|\d+ uhr")
_TAKES_MORNING = {
    "today",
    "yesterday",
    "every",
    "on",
    "this",
    "frueh",
    "early",
    "late",
    *words.WEEKDAYS,
}
_NO_ZONE_BEFORE_TIME = {"tea", "bed", "bath", "nap", "story", "screen", "play", "family", "quiet"}
_NO_ZONE_BEFORE_TIME |= {"it's", "check", "track", "log", "take", "make", "find", "some"}


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int
    typed: str = ""
    """The word in lower case, without the punctuation around it."""


def tokens_of(text: str) -> list[Token]:
    typed = [
        Token(match[0], *match.span(), words.plain(match[0]).strip(_AROUND) or "-")
        for match in _WORD.finditer(text)
    ]
    found: list[Token] = []
    at = 0
    while at < len(typed):
        length, meant = _named(typed[at : at + _LONGEST_NAME]) or (1, _word(typed, at, found))
        is_paused = at and typed[at - 1].text[-1] in ",;:" and re.fullmatch(r"\d\d?", meant)
        if is_paused and re.search(r"(?:\d|uhr|oclock|hour)$", found[-1].text):
            found.append(replace(found[-1], text=","))  # "At 9, 10 push-ups".
        place = replace(typed[at], end=typed[at + length - 1].end)
        found += (replace(place, text=each) for each in meant.split())
        at += length
    return found


def _named(typed: Sequence[Token]) -> tuple[int, str] | None:
    """Return the length and the tokens of the longest name that `typed` begins with."""
    for length in range(len(typed), 0, -1):
        if any(word.text[-1] in ",;:" for word in typed[: length - 1]):
            continue
        name = " ".join(word.typed for word in typed[:length]).removesuffix(".")
        is_word = name in time_zones.ALSO_WORDS
        if name in ("morgen", "so"):
            return None
        if is_word and typed[0].text.isupper() and name not in ("at", "hat", "hast"):
            return length, _zone("place", name)
        if meant := words.vocabulary().get(name):
            return length, meant
        if not is_word and (name in time_zones.names() or _OFFSET.fullmatch(name)):
            return length, _zone("zone", name)
        if name in time_zones.places():
            return length, _zone("place", name)
    return None


def _zone(kind: str, name: str) -> str:
    return f"{kind}={name.replace(' ', '~')}"


def _word(typed: Sequence[Token], at: int, found: Sequence[Token]) -> str:
    """Return the tokens of a word that is no name, or whose meaning depends on its neighbours."""
    word = typed[at].typed
    bare = word.removesuffix(".")
    before = [token.text for token in found[-2:]] or [""]
    after = [each.typed for each in typed[at + 1 : at + 3]] or [""]
    follows_number = before[-1][-1:].isdigit()
    if bare == "morgen":
        is_tomorrow = before[-1] not in _TAKES_MORNING | {"tomorrow", "overmorrow"}
        return "tomorrow" if is_tomorrow else "morning"
    if bare == "am":
        is_german = _GERMAN_DAY.fullmatch(after[0]) and not re.fullmatch(r"\w+day", after[0])
        is_german = is_german or (len(found) > 1 and found[-2].typed in ("um", "gegen", "halb"))
        return "a.m" if (follows_number or before[-1] == "oclock") and not is_german else "on"
    if bare in ("do", "so"):
        is_day = at and typed[at - 1].typed in ("am", "jeden", "naechsten", "und", "bis")
        if is_day or (_GERMAN_CLOCK.match(" ".join(after)) and before[-1] != "to"):
            return "thu" if bare == "do" else "sun"
        return words.FILLER
    if follows_number and bare in _AFTER_DIGITS:
        return _AFTER_DIGITS[bare]
    if meant := _compound(bare) or _respelled(bare) or _in_pieces(word):
        return meant
    if _may_name_a_zone(typed, at, before[-1]):
        return "zone=?"
    if bare.endswith(("tag", "fest", "anfang")) or (after[0] == "day" and before[-1] == "on"):
        return "season"  # Perhaps a holiday that `holidays` lacks.
    if bare.endswith("s") and not bare.endswith(("ss", "us", "is", "'s")):
        return words.PLURAL
    return words.GERMAN_PLURAL if bare.endswith(("e", "en", "er", "eln")) else words.NOUN


def _may_name_a_zone(typed: Sequence[Token], at: int, before: str) -> bool:
    """True for "Boston" in "3pm Boston time", a place that no list has."""
    after = [each.typed.removesuffix(".") for each in typed[at + 1 : at + 3]]
    word = typed[at].typed
    if word == "ortszeit" or (after[:1] == ["zeit"] and word.endswith("er")):
        return True
    if after[1:] == ["time"] and typed[at].text.istitle() and typed[at + 1].text.istitle():
        return True
    follows_clock = bool(re.search(r"(?:\d|pm|a\.m|oclock|noon)$", before))
    is_likely = follows_clock or typed[at].text.istitle()
    return after[:1] == ["time"] and is_likely and at > 0 and word not in _NO_ZONE_BEFORE_TIME


@cache
def _compounds() -> re.Pattern[str]:
    parts = "morgen|vormittag|mittag|nachmittag|abend|nacht"
    return re.compile(
        rf"((?:{'|'.join(words.days())})(?:(?<=tag|och)s)?)?(frueh|spaet)?(?:({parts})s?)?"
    )


def _compound(word: str) -> str:
    """Return the tokens of "Freitagabend" or "spätabends"; "Ostersamstag" is some day."""
    known = words.vocabulary()
    if not (match := _compounds().fullmatch(word)):
        is_day = any(known[day] in words.WEEKDAYS for day in words.days() if word.endswith(day))
        return "someday" if is_day else ""
    day, shade, part = (known.get(each, "") for each in match.groups())
    return " ".join(filter(None, (day, shade, "morning" if part == "tomorrow" else part)))


def _respelled(word: str) -> str:
    """Return the token of the day that `word` misspells.

    Only letters left out, doubled or swapped count: "Morgan", "Frida" and "Dienst" are no days.
    """
    days = [
        day
        for day in words.days()
        if day[0] == word[:1]
        and len(day) > 5
        and set(word) <= set(day)
        and not (day.startswith(word) or word.startswith(day))
    ]
    return "".join(words.vocabulary()[day] for day in get_close_matches(word, days, 1, 0.82))


def _in_pieces(word: str) -> str:
    """Return the tokens of a word that is made of time words alone: "8.30pm", "mon-fri"."""
    if _DASHED_DATE.fullmatch(word.removesuffix(".")):
        return word.removesuffix(".").replace("-", "/")
    pieces = list(_pieces(word))
    known = [piece for piece in pieces if piece and piece != "-"]
    if None in pieces or not known:
        is_time = re.match(r"\d\d?(?::\d\d|[ap]m\b)", word)
        is_day = "." not in word and {*known} & {*words.WEEKDAYS, "tomorrow"}
        return "sometime" if is_time else "someday" if is_day else ""
    # In "five-thirty" and "23-sep" the hyphen joins; in "3-5pm" and "mon-fri" it is a range.
    joins = (word[0].isalpha() and known[0].isdigit()) or {*known} & {*words.MONTHS, "jan", "mar"}
    return " ".join(known if joins else filter(None, pieces))


def _pieces(word: str) -> Iterator[str | None]:
    last = ""
    for match in _PIECE.finditer(word):
        piece = match[0]
        if match["ordinal"]:
            meant: str | None = f"{match['ordinal']}th"
        elif piece[0].isdigit():
            meant = piece if piece.isascii() and len(piece) <= 12 else None
        elif last[:1].isdigit() and piece in _AFTER_DIGITS | _AFTER_CLOCK:
            meant = (_AFTER_DIGITS | _AFTER_CLOCK)[piece]
        else:
            meant = words.vocabulary().get(piece, {"do": "thu", "so": "sun"}.get(piece))
            if meant in (*words.NOUNS, words.FILLER) or (piece in ("do", "so") and last != "-"):
                meant = None
            if piece in time_zones.names() and last and piece not in time_zones.ALSO_WORDS:
                meant = _zone("zone", piece)
        yield meant
        last = meant or ""
