"""Whether the time words that are left in a subject could have changed the time.

They could, unless there is a reason why not: they belong to a noun ("2 apples", "the second
oven", "tickets for Friday"), or they answer only what the phrase has answered already.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from bot.scheduler.times import words
from bot.scheduler.times.grammar import (
    AHEAD,
    DAYPART,
    LONG_UNIT,
    LONG_WEEKDAY,
    MONTH,
    RHYTHM,
    SHORT_UNIT,
    WEEKDAY,
    Phrase,
    any_of,
)
from bot.scheduler.times.tokens import Token

_DETERMINERS = {"the", "a", "my"}
_OWNERS = {"for", "about"}
_SOURCES = {"of", "from", "until"}
_PREPOSITIONS = {"at", "on", "in", "by", "before", "after", "until", "through", "from", "past"}
_PREPOSITIONS |= {"between", "during", "within", "starting", "except"}
_RELATIVE = {"this", "next", "coming", "afternext", "last", "previous", "early", "late", "every"}
_RELATIVE |= {"frueh", "end", "start", "middle", "half", "halb", "dreiviertel"}
_RELATIVE |= {"other", "all", "always", "per"}
_JOINERS = {"and", "or", "to", "not", "-"}
_GLUE = _DETERMINERS | _OWNERS | _JOINERS | {"at", "on", "in", "by", "of", "from", ",", "only"}
_GLUE |= {"oh", "time", "sharp"}
_LONG_DAYPARTS = {"morning", "afternoon", "evening", "night"}
_NAMES_TOO = {"jan", "mar", "march", "april", "may", "june", "august"}

# For each kind of token: the question that it can answer, and whether it does so by itself.
_KINDS = [
    (rf"{LONG_WEEKDAY}|{AHEAD}|weekend|someday|\d+/[\d/]+\.?|\d\d?\.\d\d?\.\d*", "day", True),
    (rf"{LONG_WEEKDAY}s|{DAYPART}s|weekdays|weekends|{RHYTHM}|sometimes", "repeat", True),
    (r"\d\d?:\d\d\S*|a\.m|pm|oclock|sometime", "clock", True),
    (DAYPART, "daypart", True),
    (r"zone=\S+", "zone", True),
    (rf"{any_of(_NAMES_TOO)}|{LONG_UNIT}|season", "period", False),
    (MONTH, "period", True),
    (r"holiday\d+", "day", True),
    (rf"{WEEKDAY}|weekday|\d+(?:th|\.)", "day", False),
    (rf"{SHORT_UNIT}|meal|uhr", "clock", False),
    (r"\d\S*|few", "number", False),
]
_PATTERNS = [(re.compile(pattern), question, alone) for pattern, question, alone in _KINDS]
_NUMBER = r"(?:\d+(?:[.,]\d+)?|a|few)"
_DURATION = re.compile(
    rf"(?:a )?{_NUMBER} (?:and a half )?(?:(?P<short>{SHORT_UNIT})|{LONG_UNIT}|nights)"
)
_LIMIT = re.compile(
    rf"\b(?:until|through|except|starting|between|not|only|from|\d+ times|for .*{LONG_UNIT})\b"
)


@dataclass(frozen=True)
class _Stretch:
    """Tokens of the subject that stand side by side and are no ordinary words."""

    tokens: list[str]
    places: range
    before: str
    after: str
    follows_time: bool
    precedes_time: bool

    @property
    def content(self) -> list[str]:
        return [token for token in self.tokens if token not in _GLUE]

    @property
    def lead(self) -> list[str]:
        """The tokens before the first that has content."""
        return self.tokens[: self.tokens.index(self.content[0])]

    @property
    def describes_a_noun(self) -> bool:
        return self.after in words.NOUNS and self.tokens[-1] not in _GLUE

    @property
    def touches_time(self) -> bool:
        return self.follows_time or self.precedes_time


def unread(tokens: Sequence[Token], subject: range, before: Phrase, after: Phrase) -> list[range]:
    """Return the places in `subject` that may say more of the time `before` and `after` it."""
    texts = [_as_ordinary(tokens, at) for at in range(len(tokens))]
    stretches = _stretches(texts, subject, before, after)
    return [each.places for each in stretches if not _is_harmless(each, before, before + after)]


def _as_ordinary(tokens: Sequence[Token], at: int) -> str:
    """Return `NOUN` for a word that names a time only after "after", "next" and the like."""
    text, before = tokens[at].text, {token.text for token in tokens[max(at - 2, 0) : at]}
    after = "".join(token.text for token in tokens[at + 1 : at + 2])
    if text == "meal":
        lead = [token.text for token in tokens[max(at - 2, 0) : at] if token.text != "the"]
        return text if {*lead[-1:]} & _PREPOSITIONS else words.NOUN
    if text in ("1/2", "1/3", "1/4", "2/3", "3/4") and after in ("of", "a", words.MEASURE):
        return words.NOUN
    is_rank = text in ("1th", "2th", "3th") and after in words.NOUNS
    is_led = before & (_RELATIVE | {"on", "by", "until", "month", "monthly"})
    return words.NOUN if is_rank and not is_led else text  # "At 5 second dose".


def _stretches(
    texts: list[str], subject: range, before: Phrase, after: Phrase
) -> Iterator[_Stretch]:
    def is_ordinary(at: int) -> bool:
        return texts[at] in words.NOUNS or texts[at] == words.FILLER

    for ordinary, group in groupby(subject, is_ordinary):
        if not ordinary:
            places = [*group]
            start, stop = places[0], places[-1] + 1
            yield _Stretch(
                texts[start:stop],
                range(start, stop),
                before="".join(texts[max(start - 1, 0) : start]),
                after="".join(texts[stop : stop + 1]),
                follows_time=bool(before) and start == subject.start,
                precedes_time=bool(after) and stop == subject.stop,
            )


def _kind(token: str) -> tuple[str, bool]:
    kinds = ((ask, alone) for pattern, ask, alone in _PATTERNS if pattern.fullmatch(token))
    return next(kinds, ("", False))


def _questions(stretch: _Stretch) -> set[str]:
    """Return what these tokens could answer, if they were a time."""
    kinds = [kind for kind in map(_kind, stretch.tokens) if kind[0]]
    first = next((at for at, token in enumerate(stretch.tokens) if _kind(token)[0]), 0)
    leads = {*stretch.tokens[:first]}
    is_led = leads & (_PREPOSITIONS | _RELATIVE) or {"later", "ago"} & {*stretch.tokens}
    asked = {question for question, alone in kinds if alone or is_led or len({*kinds}) > 1}
    if ("every" in leads and asked) or ("times" in stretch.tokens and asked - {"number"}):
        return {"repeat"}
    if asked == {"number"}:
        return {"day" if leads & {"on", "in"} else "clock"}
    return asked - {"number"}


def _answered(phrase: Phrase) -> set[str]:
    answers = {*phrase.answers} - {"repeat"}
    if phrase.repeats:
        answers.add("repeat")
    elif "spans" in phrase.fields:
        answers.add("day")
    if "clock" in answers:
        answers.add("daypart")
    return answers


def _is_harmless(stretch: _Stretch, before: Phrase, phrase: Phrase) -> bool:
    if not (content := stretch.content):
        return True
    text, asked = " ".join(stretch.tokens), _questions(stretch)
    if phrase.repeats and _LIMIT.search(text) and (asked or "times" in content):
        return False
    owner = next((token for token in stretch.tokens if token not in _DETERMINERS), "")
    if owner in _OWNERS or (owner in _SOURCES and not stretch.touches_time):
        return _is_only_owned(stretch, asked, phrase)
    if len(content) == 1 and _kind(content[0])[0] == "number":
        return _is_only_a_number(stretch, phrase)
    if duration := _DURATION.fullmatch(text.removeprefix("to ").removesuffix(" of")):
        if duration[0].endswith(" h") and "clock" not in phrase.answers:
            return False  # "17h".
        may_go_on = "spans" in phrase.fields or _follows_bare_hour(stretch, phrase)
        return not stretch.touches_time or bool(duration["short"] and not may_go_on)
    if stretch.touches_time:
        return _may_stand_beside(stretch, phrase)
    return not asked or _is_adjective(stretch) or _is_settled(stretch, asked, before, phrase)


def _is_only_owned(stretch: _Stretch, asked: set[str], phrase: Phrase) -> bool:
    """True for "tickets for Friday", unless it may be the start of the time."""
    if stretch.follows_time and stretch.content[0][0].isdigit() and asked <= {"clock"}:
        return "clock" in phrase.answers  # "Tomorrow about 5".
    if asked <= _answered(phrase) or _DURATION.fullmatch(" ".join(stretch.tokens[1:])):
        return True
    goes_on = {*stretch.tokens[len(stretch.lead) + 1 :]} & {"at", "every", *words.DAYS_AHEAD}
    return not (goes_on or stretch.precedes_time)


def _is_only_a_number(stretch: _Stretch, phrase: Phrase) -> bool:
    """True if a lone number can be no hour, minute, day or year that the phrase lacks."""
    (number,), fields, has_clock = stretch.content, phrase.fields, "clock" in phrase.answers
    if (stretch.before == words.LABEL and not stretch.lead) or stretch.after == words.MEASURE:
        return True
    is_counting = stretch.after == words.PLURAL and stretch.describes_a_noun
    may_be_hour = not has_clock and re.fullmatch(r"(?:[01]?\d|2[0-4])(?:\.?[0-5]\d)?", number)
    may_be_date = "period" not in phrase.answers and re.fullmatch(r"\d\d?\.\d\d?|20\d{6}", number)
    if not stretch.touches_time:
        is_marked = "." in number or ({*stretch.lead} & {"at", "by"} and not is_counting)
        return not (may_be_date or (may_be_hour and is_marked))
    if glue := {*stretch.tokens} - {number, ",", *_DETERMINERS}:
        return is_counting and has_clock and not glue & {"at", "or"}
    may_be_minutes = _follows_bare_hour(stretch, phrase) and re.fullmatch(r"[0-5]\d", number)
    wants_day = fields.get("unit") == "month" or fields.get("rhythm") == "monthly"
    wants_day = wants_day or any(
        re.fullmatch(WEEKDAY, it) for it in (stretch.before, stretch.after)
    )
    may_be_day = wants_day and "day" not in fields and re.fullmatch(r"[0-2]?\d|3[01]", number)
    may_be_year = "period" not in phrase.answers and re.fullmatch(r"20\d\d", number)
    return not (may_be_hour or may_be_date or may_be_minutes or may_be_day or may_be_year)


def _follows_bare_hour(stretch: _Stretch, phrase: Phrase) -> bool:
    is_hour = re.fullmatch(r"\d+|uhr|oclock|h|hour", stretch.before)
    return bool(is_hour and "minute" not in phrase.fields and not stretch.lead)


def _is_adjective(stretch: _Stretch) -> bool:
    """True for "the Sunday paper", "on the 3rd floor" and "Christmas presents"."""
    (token, *others), lead = stretch.content, {*stretch.lead}
    if others or not stretch.describes_a_noun:
        return False
    is_name = token.startswith("holiday") or token in _LONG_DAYPARTS
    is_marked = is_name or lead & _DETERMINERS
    return stretch.after == words.MEASURE or bool(is_marked and not lead & _PREPOSITIONS)


def _is_settled(stretch: _Stretch, asked: set[str], before: Phrase, phrase: Phrase) -> bool:
    """True if words amid the subject ask nothing that the phrase leaves open."""
    tokens, content = {*stretch.tokens}, stretch.content
    if content[0] in words.RHYTHMS and len(content) == 1 and stretch.describes_a_noun:
        return bool(phrase.answers & {"day", "repeat"})  # "Friday send weekly report".
    if "clock" not in phrase.answers:
        asked = asked - {"zone"}
    if {*stretch.lead} & {"or", "and", "not"} and not stretch.describes_a_noun:
        return False
    if content == ["sometime"]:
        return "hour" in phrase.fields
    is_bare = not tokens & (_PREPOSITIONS | _RELATIVE)
    is_name = asked <= {"daypart", "period"} or content[-1].startswith("holiday")
    if is_bare and stretch.tokens[0] in _DETERMINERS and not content[0][0].isdigit():
        return asked <= _answered(phrase)  # "Tonight plan the weekend".
    is_weak = not any(_kind(token)[1] for token in content) and stretch.describes_a_noun
    if is_weak or (is_name and is_bare):
        return asked <= _answered(phrase)
    # The time that stands first counts: "tomorrow at 8 prepare the talk on Friday".
    is_attached = not is_bare or stretch.describes_a_noun or len(content) > 1
    return is_attached and asked <= _answered(before)


def _may_stand_beside(stretch: _Stretch, phrase: Phrase) -> bool:
    """True for the few words that can touch a time and be no part of it."""
    (token, *others), lead = stretch.content, {*stretch.lead}
    has_hour, has_date = "hour" in phrase.fields, {"day", "period"} <= phrase.answers
    if not others and token.startswith(("place=", "zone=")):
        return not has_hour or (token.startswith("place=") and not stretch.follows_time)
    if stretch.precedes_time and stretch.tokens[-1] in _GLUE - _DETERMINERS:
        return False
    if token in words.SHORT_WEEKDAYS and not others and "the" in lead:
        return True
    if lead & _PREPOSITIONS:
        return False
    if not any(_kind(it)[0] for it in stretch.content):
        return _is_only_a_particle(stretch, phrase)
    if others:
        return False
    if (
        token in _NAMES_TOO
        or token == "uhr"
        or (token in words.SECONDS_IN and not stretch.follows_time)
    ):
        return True
    if token == "sometime":
        return has_hour  # "At 9pm bedtime story".
    if token in words.RHYTHMS:
        return stretch.describes_a_noun and bool(lead & _DETERMINERS or "repeat" in phrase.answers)
    if token in ("season", "day", "year") and stretch.describes_a_noun:
        return True  # "At 5 spring cleaning".
    if token == "season":
        return "day" in phrase.answers
    return has_date and bool(re.fullmatch(r"holiday\d+|\d+(?:th|\.)", token))


def _is_only_a_particle(stretch: _Stretch, phrase: Phrase) -> bool:
    """True for "at 5 last call" and "do this tomorrow", but not "tomorrow after the meeting"."""
    content = {*stretch.content}
    if stretch.precedes_time:
        is_moot = content == {"late"} and phrase.answers == {"clock"}
        return is_moot or content <= {"this", "all", "times"}
    if content & {"later", "ago", "afternext"}:
        return content == {"later"} and "spans" in phrase.fields
    if content & {"until", "through", "except", "starting"} and phrase.repeats:
        return False
    if content & (_PREPOSITIONS | {"early", "frueh", "late"}):
        is_journey = any(token.startswith("place=") for token in content)
        return "clock" in phrase.answers or is_journey
    return stretch.after in words.NOUNS or {"day", "clock"} <= phrase.answers
