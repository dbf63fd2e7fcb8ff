"""Turns a sentence into the tokens of `words`, each with the place of its typed words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bot.scheduler.times import typos, words, zones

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
_TAKES_MORNING = {"today", "yesterday", "tomorrow", "overmorrow", *words.WEEKDAYS}
_TAKES_MORNING |= {"every", "on", "this", "frueh", "early", "late"}
_DAYS = {*words.WEEKDAYS, *words.SHORT_WEEKDAYS, *words.DAYS_AHEAD}
_AFTER_A_DAY = {"am": "morning", "pm": "afternoon", "arvo": "afternoon", "eve": "evening"}
_ENDS_A_CLOCK = re.compile(r"(?:\d|pm|a\.m|oclock|uhr|noon)$")
# What people set by another zone's time.
_CALLS = {"call", "phone", "ring", "join", "meeting", "sync", "standup", "webinar", "zoom", "anruf"}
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
        before = found[-1] if found else Token("", 0, 0)
        named = _named(typed[at : at + _LONGEST_NAME], before)
        length, meant = named or (1, _word(typed, at, found))
        is_paused = at and typed[at - 1].text[-1] in ",;:" and re.fullmatch(r"\d\d?", meant)
        if is_paused and re.search(r"(?:\d|uhr|oclock|hour)$", found[-1].text):
            found.append(replace(found[-1], text=","))  # "At 9, 10 push-ups".
        place = replace(typed[at], end=typed[at + length - 1].end)
        if not is_paused and _is_spelled_clock(found[-2:], replace(place, text=meant)):
            hour = found.pop()
            place, meant = replace(place, start=hour.start), f"{hour.text}:{meant}"
        found += (replace(place, text=each) for each in meant.split())
        at += length
    return found


def _is_spelled_clock(before: Sequence[Token], minutes: Token) -> bool:
    """True for "at eight forty", which nobody writes to count forty of something."""
    text = " ".join(token.text for token in (*before, minutes))
    is_clock = re.fullmatch(r"at \d\d? [1-5]\d", text)
    return bool(is_clock and before[1].typed.isalpha() and minutes.typed[0].isalpha())


def _named(typed: Sequence[Token], before: Token) -> tuple[int, str] | None:
    """Return the length and the tokens of the longest name that `typed` begins with."""
    for length in range(len(typed), 0, -1):
        if any(word.text[-1] in ",;:" for word in typed[: length - 1]):
            continue
        name = " ".join(word.typed for word in typed[:length]).removesuffix(".")
        if name in ("morgen", "so"):
            return None
        if name in _AFTER_A_DAY and before.text in _DAYS and _is_english_day(before, typed[0]):
            return length, _AFTER_A_DAY[name]
        if zone := _as_zone(name, typed, before):
            return length, zone
        if meant := words.vocabulary().get(name):
            return length, meant
    return None


def _is_english_day(day: Token, word: Token) -> bool:
    """True for "tomorrow am", but not "morgen am Bahnhof" or "tomorrow Eve's party"."""
    is_english = day.typed in _DAYS or day.typed.startswith(("t", "we"))
    return is_english and (word.text.islower() or word.text == "AM")


def _as_zone(name: str, typed: Sequence[Token], before: Token) -> str:
    """Return the token of a zone, or of a place that may stand for one."""
    if name in zones.ALSO_WORDS:
        is_meant = typed[0].text.isupper() and name not in ("at", "hat", "hast")
        return _zone("place", name) if is_meant else ""
    if name in words.vocabulary():
        return ""
    if name in (*zones.INITIALS, *zones.REGIONS):
        is_zone = _ENDS_A_CLOCK.search(before.text) and not _begins_a_subject(typed)
        return _zone("zone" if is_zone else "place", name)
    for spelling in (name, name.replace("-", " ")):
        if spelling in zones.names() or _OFFSET.fullmatch(spelling):
            return _zone("zone", spelling)
    return _zone("place", name) if name in zones.places() else ""


def _begins_a_subject(typed: Sequence[Token]) -> bool:
    """True if the first word may belong to the next, as in "Central Park" or "PT homework"."""
    if len(typed) == 1 or not typed[0].text[-1].isalpha() or typed[1].typed in _CALLS:
        return False
    second, *third = (words.vocabulary().get(word.typed) for word in typed[1:3])
    is_verb = second is None and {*third} & {"the", "a", "my"}
    return not (is_verb or second in {"to", "on", "every", *_DAYS})


def _zone(kind: str, name: str) -> str:
    return f"{kind}={name.replace(' ', '~')}"


def _word(typed: Sequence[Token], at: int, found: Sequence[Token]) -> str:
    """Return the tokens of a word that is no name, or whose meaning depends on its neighbours."""
    word = typed[at].typed.replace(";", ":")  # The same key, without shift.
    bare = word.removesuffix(".")
    before = [token.text for token in found[-2:]] or [""]
    after = [each.typed for each in typed[at + 1 : at + 3]] or [""]
    follows_number = before[-1][-1:].isdigit()
    if bare == "morgen":
        return "morning" if before[-1] in _TAKES_MORNING else "tomorrow"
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
    if meant := typos.parted(bare):
        return meant
    if meant := _compound(bare) or _plural(bare, before[-1], after[0]) or _in_pieces(word):
        return meant
    if bare.isalpha() and (meant := typos.corrected(bare, before, after[0])):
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
    follows_clock = bool(_ENDS_A_CLOCK.search(before))
    if word == "ortszeit" or (after[:1] == ["zeit"] and word.endswith("er")):
        return True
    if word.endswith("-zeit"):
        return follows_clock
    if after[1:] == ["time"] and typed[at].text.istitle() and typed[at + 1].text.istitle():
        return True
    # In "at 5 pill time" these words are all the subject that there is.
    is_likely = typed[at].text.istitle() or (follows_clock and after[1:] not in ([], ["sheet"]))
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
    if day in words.WEEKDAYS and part and not shade and word.endswith("s"):
        day += "s"  # "Montagabends" is every Monday.
    return " ".join(filter(None, (day, shade, "morning" if part == "tomorrow" else part)))


def _plural(word: str, before: str, after: str) -> str:
    """Return the token of a plural that autocorrect gave an apostrophe: "Friday's at 5"."""
    stem = word.removesuffix("'s")
    is_day = stem in words.WEEKDAYS and (before == "every" or after == "at" or after[:1].isdigit())
    is_daypart = stem in words.DAYPARTS and (before in words.WEEKDAYS or after == "at")
    return f"{stem}s" if is_day or is_daypart else ""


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
            if piece in zones.names() and last and piece not in zones.ALSO_WORDS:
                meant = _zone("zone", piece)
        yield meant
        last = meant or ""
