"""Which tokens form the parts of a time, and how parts add up to a phrase.

The patterns see tokens one space apart. Their named groups are the fields that
`meaning` reads.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

from bot.scheduler.times import words
from bot.scheduler.times.tokens import Token

_LONGEST_PHRASE = 40
_REPEATING = {"unit", "rhythm", "weekdays", "each_day", "yearly", "monthly", "always"}


def any_of(tokens: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(tokens, key=len, reverse=True)) + ")"


_END = r"(?= |$)"
LONG_WEEKDAY = any_of(words.WEEKDAYS)
WEEKDAY = any_of([*words.WEEKDAYS, *words.SHORT_WEEKDAYS])
MONTH = any_of([*words.MONTHS, "jan", "mar"])
DAYPART = any_of(words.DAYPARTS)
SHORT_UNIT = any_of(words.SECONDS_IN)
LONG_UNIT = any_of([*words.DAYS_IN, *words.MONTHS_IN])
RHYTHM = any_of(words.RHYTHMS)
NOUN = any_of(words.NOUNS)
AHEAD = any_of(words.DAYS_AHEAD)
_UNIT = rf"(?:{SHORT_UNIT}|{LONG_UNIT})"
_AMOUNT = r"(?:(?:a )?(?:\d{1,4}(?:[.,]\d\d?)?|half)|a)(?: and a half)?"
_ANY_SPAN = rf"{_AMOUNT} {_UNIT}(?: and a half)?{_END}"
_SPANS = rf"(?:{_ANY_SPAN}(?: ,)? (?:and )?){{0,3}}"
_LONG_SPANS = rf"(?P<spans>{_SPANS}{_AMOUNT} {LONG_UNIT}(?: and a half)?)"
_SHORT_SPANS = rf"(?P<spans>{_SPANS}{_AMOUNT} {SHORT_UNIT}(?: and a half)?)"
_ON = r"(?:(?:on|by|at(?! \d)) )?"
_THE = r"(?:the )?"
_EVERY = r"(?:(?:on |a |of )?every|all|always)"
_WHICH = r"(?P<which>this|next|coming|afternext|last)"
_WHICH_ONE = r"(?P<which_period>this|next|coming|afternext|last)"
_ORDINAL = r"(?:th|\.)"
_NTH = rf"(?P<nth>[1-5]{_ORDINAL}|last)"
_YEAR = r"(?: (?:of |in )?(?P<year>(?:19|20)\d\d)\.?)?"
# A number before one of these is not a day or a minute.
_FREE = rf"(?! (?:a\.m|pm|oclock|uhr|times|measure|{_UNIT}){_END})"
_DAY = r"(?P<day>\d\d?)"
_DATE = rf"{_ON}(?:{_THE}(?P<weekday>{WEEKDAY}) (?:on )?|(?P<which>next|this) )?{_THE}"
_AND = r"(?: (?:and|to|until|through|-))?"
_DAYS = rf"(?:{WEEKDAY}s?|weekdays?|weekends?)"
_DAY_LIST = rf"{_DAYS}(?:{_AND} {_DAYS}{_END}){{0,6}}"
_PLURAL = rf"(?:{LONG_WEEKDAY}s|weekdays|weekends)"
_SHADE = r"(?:(?P<shade>early|frueh|middle|late) )"
_HOUR = r"(?P<hour>\d\d?)"
_CLOCK = rf"{_HOUR}(?:[:.](?P<minute>\d\d)(?::\d\d)?)?\.?"
_OCLOCK = r"(?: (?P<oclock>oclock|uhr))"
_MERIDIEM = r"(?: (?P<meridiem>a\.m|pm))"
_AT = r"(?:(?:at|by) )?"
_MINUTES = r" (?P<minute>[0-5]\d|oh \d)"
# "17 Uhr 42 Zug", but not "um 9 Uhr 10 Brötchen kaufen".
_LOOSE_MINUTES = rf"{_MINUTES}{_FREE}(?! {MONTH})(?! nouns)(?:(?<!10|12|20)|(?! nomen ))"
_SPOKEN_CLOCK = rf"{_HOUR}(?:[:. ](?P<minute>[0-5]\d))?"
_ANY_CLOCK = r"\d\d?(?:[:.]\d\d)?(?: (?:a\.m|pm|oclock|uhr))?"
_PAST_OR_TO = rf"(?P<direction>past|after|to|before) (?P<halb>halb )?{_HOUR}{_OCLOCK}?{_MERIDIEM}?"
_THEN_DAYPART = rf"(?: {_SHADE}?(?P<daypart>{DAYPART}|frueh))?"
_IN_DAYPART = rf"(?:in the|at) (?:early |frueh |late )?{DAYPART}"
_DAY_AND_PART = rf"(?:{AHEAD}|this|every|{LONG_WEEKDAY}) (?:{DAYPART}|frueh)"
_BEFORE_DAYPART = rf"(?= (?:{_IN_DAYPART}|{_DAY_AND_PART}|frueh))"
_TWO_DAYPARTS = rf"{DAYPART} and (?:in the |at )?{DAYPART}"
_WEEK_LATER = (
    rf"(?:on )?(?:(?P<ahead>today|tomorrow)|(?P<weekday>{LONG_WEEKDAY})) "
    r"(?P<offset>(?P<spans>week|fortnight))"
)
_EDGE = r"(?P<edge>start|middle|end)"

SPANS = rf"{_SPANS}{_ANY_SPAN}"
SPAN = re.compile(rf"(?:a )?(\S+?)( and a half)? ({_UNIT})( and a half)?{_END}")
DAY_OR_RANGE = re.compile(rf"({_DAYS})(?: (?:to|until|through|-) ({WEEKDAY})s?)?{_END}")
CLOCK = re.compile(rf"{_CLOCK}{_OCLOCK}?{_MERIDIEM}?")

# Each key lists the questions that its patterns answer; a phrase answers each at most once.
# Where several patterns match, the longest wins.
_PARTS = {
    "day period repeat clock daypart": [
        rf"in {_SHORT_SPANS}(?: from now| time)?",
        rf"in (?P<spans>\d (?:h|hour(?! \S+ (?:nouns|nomen)))) (?P<odd_minutes>[0-5]\d){_FREE}",
        rf"{_SHORT_SPANS} (?:from now|later)",
    ],
    "period repeat": [
        rf"in {_LONG_SPANS}(?: from now| time)?",
        rf"{_LONG_SPANS} (?:from now|later)",
    ],
    "day period repeat": [
        rf"(?:by |at )?(?P<ahead>{AHEAD}){_THEN_DAYPART}",
        rf"(?P<ahead>this) {_SHADE}?(?P<daypart>{DAYPART})",
        rf"(?P<ahead>{AHEAD}) in {_LONG_SPANS}",
        rf"{_WEEK_LATER}(?! {NOUN})",
        r"in (?P<workdays>\d\d?) weekdays?",
        rf"(?:on|at|by) (?P<holiday>holiday\d+){_YEAR}",
        rf"{_ON}{_THE}{_WHICH} (?P<holiday>holiday\d+)",
        r"(?P<holiday>holiday\d+) (?P<year>20\d\d)",
    ],
    "day repeat": [
        rf"{_EVERY} (?:(?P<every>other|\d\d?{_ORDINAL}?) )?"
        rf"(?P<weekdays>{_DAY_LIST}){_THEN_DAYPART}",
        rf"(?:on |at |a |all )?(?P<weekdays>{_PLURAL}(?:{_AND} {_PLURAL}){{0,6}}){_THEN_DAYPART}",
        rf"(?:from )?(?P<weekdays>(?:mon|monday) (?:to|until|through|-) {WEEKDAY})(?! {NOUN})",
        rf"{_ON}(?P<weekdays>{_DAY_LIST}) (?P<daypart>{DAYPART})s",
        rf"(?:{_EVERY} |{_ON}{_THE}){_NTH} (?P<nth_of>{WEEKDAY}|weekday) "
        r"(?:of|in) (?:the |every |a )?(?P<unit>month)",
        rf"{_EVERY} (?P<monthly>(?P<nth>last)) (?P<nth_of>{WEEKDAY}|weekday)",
        rf"{_EVERY} (?P<monthly>(?P<nth>[1-4]{_ORDINAL} and (?:[2-5]{_ORDINAL}|last))) "
        rf"(?P<nth_of>{WEEKDAY})(?: (?:of|in) (?:the |every )?month)?",
        rf"every (?P<monthly>{_DAY}){_ORDINAL}",
        rf"{_EVERY} {_DAY}{_ORDINAL}(?: day)? (?:of|in) (?:the |every )?(?P<unit>month)",
        rf"{_EVERY} (?P<monthly>(?P<nth>last)) (?P<nth_of>day)(?: (?:of|in) {_THE}month)?",
        rf"{_EVERY} (?P<yearly>{_DAY}){_ORDINAL}? (?:of )?(?P<month>{MONTH})",
        rf"{_EVERY} (?P<yearly>(?P<month>{MONTH})) {_DAY}{_ORDINAL}?{_FREE}",
        rf"{_EVERY} (?P<yearly>(?P<holiday>holiday\d+))",
    ],
    "repeat": [
        rf"{_EVERY} (?:(?P<every>other|\d{{1,4}}{_ORDINAL}?|\d+,\d|half) )?(?P<unit>{_UNIT})",
        rf"1 times (?:a|per|every|in|in the|on) (?P<unit>{_UNIT})",
        r"[2-6] times (?:a|per|every|on) (?P<unit>day)(?= at (?:\S+ ){1,8}and (?:at )?\d)",
        r"(?P<always>always)(?= (?:at|on|in the) )",
        rf"(?:1 times )?(?P<rhythm>{RHYTHM})",
        rf"{_EVERY} (?:(?P<every>other|2{_ORDINAL}) )?(?P<each_day>(?P<daypart>{DAYPART}))",
        rf"(?:in the |on )?(?!(?<=\d )nights)(?P<each_day>(?P<daypart>{DAYPART}))s",
    ],
    "day": [
        rf"(?:(?<=week )|(?<=ly )|(?<=hour )|(?<=minute ))(?:on )?(?P<weekday>{_DAY_LIST})",
        rf"{_ON}(?:(?:the |this (?=coming))?{_WHICH} )?(?P<weekday>{LONG_WEEKDAY}){_THEN_DAYPART}",
        rf"{_ON}{_THE}(?P<weekday>{WEEKDAY}) (?P<which>afternext){_THEN_DAYPART}",
        r"(?:on )?(?P<weekday>weekdays)",  # After "every hour from 9 to 5".
        # Short names are ordinary words too ("sun", "sat"), so they need company.
        rf"(?:on |by |{_ON}{_WHICH} )(?P<weekday>{WEEKDAY}){_THEN_DAYPART}",
        rf"(?<!the )(?P<weekday>{WEEKDAY})(?:(?= (?:at )?\d| \S+ week)| (?P<daypart>{DAYPART}))",
        rf"(?:(?<=\d )|(?<=pm )|(?<=a\.m )|(?<=uhr ))(?P<weekday>{WEEKDAY})(?! {NOUN}{_END})",
        rf"{_ON}(?:next |this )?(?P<weekday>{WEEKDAY}) (?:on )?{_THE}{_DAY}{_ORDINAL}{_FREE}",
        rf"(?:on {_THE}|(?:by|at) the ){_DAY}{_ORDINAL}{_FREE}(?: day)?",
        rf"the {_DAY}{_ORDINAL}(?! (?:{NOUN}|{WEEKDAY}|{_UNIT}){_END})",
        rf"{_ON}{_THE}{_DAY}{_ORDINAL}(?: day)?(?= (?:of|in|every|next) (?:\S+ ){{0,2}}month)",
        rf"(?:for |on )?{_THE}{_DAY}{_ORDINAL}(?= monthly| (?:of |a )?every (?:\S+ )?month)",
        rf"(?:on )?{_THE}(?:day )?(?<!label ){_DAY}(?= of every (?:\S+ )?month)",
        rf"(?:(?<=month )|(?<=monthly ))(?:for )?{_THE}{_DAY}{_ORDINAL}{_FREE}",
        rf"{_ON}{_THE}{_NTH} (?P<nth_of>{WEEKDAY}|weekday|day)(?= (?:of|in|every|next) )",
        rf"{_ON}{_THE}(?P<days>\d\d?{_ORDINAL} and {_THE}\d\d?{_ORDINAL}){_FREE}",
        rf"(?<=month )on {_THE}{_NTH} (?P<nth_of>{WEEKDAY}|weekday|day)",
        rf"(?:at |on |by )?{_THE}{_EDGE}(?= (?:of )?{_THE}(?:next|this|every|{MONTH}|{LONG_UNIT}))",
    ],
    "day period": [
        rf"{_DATE}(?P<iso>(?P<year>\d{{4}}))/(?P<month>\d\d?)/{_DAY}",
        rf"{_DATE}{_DAY}{_ORDINAL}? (?:day )?(?:of )?(?P<month>{MONTH}){_YEAR}",
        rf"{_DATE}(?P<month>{MONTH}) {_THE}{_DAY}{_ORDINAL}?{_FREE}{_YEAR}",
        rf"{_DATE}(?P<year>20\d\d) (?P<month>{MONTH}) {_DAY}{_ORDINAL}?{_FREE}",
        rf"{_DATE}{_DAY}\. ?(?P<month>0?\d|1[0-3])\."
        r"(?: ?(?P<year>20\d\d)|(?P<short_year>\d\d))?\.?",
        rf"on {_DAY}\.(?P<month>\d\d?){_FREE}",
        rf"{_DATE}(?P<slashed>\d\d?/\d\d?)"
        rf"(?:/(?:(?P<year>\d{{4}})|(?P<short_year>\d\d)))?\.?{_FREE}",
        rf"(?:on|at|in|over) {_THE}(?P<period>weekend)",
        rf"(?:{_ON}{_THE}|in ){_WHICH_ONE} (?P<period>weekend)",
    ],
    "period": [
        rf"(?:of |in )?{_THE}{_WHICH_ONE} (?P<period>week|month)",
        rf"(?:of |in )?{_THE}(?P<period>week|month) (?P<which_period>afternext)",
        r"of (?:the )?(?P<period>week|month|year)",
        rf"(?:of|in) (?P<month>{MONTH}){_YEAR}",
        rf"(?:(?<=end )|(?<=start )|(?<=middle ))(?P<month>{MONTH}){_YEAR}",
    ],
    "year": [rf"(?:of |in )?{_THE}(?P<which_year>this|next|coming|afternext) year"],
    "clock": [
        rf"at (?:sharp )?{_CLOCK}(?:{_OCLOCK}|{_FREE})",
        rf"{_AT}{_CLOCK}{_OCLOCK}?{_MERIDIEM}",
        rf"{_AT}{_HOUR}{_MINUTES}{_MERIDIEM}",
        rf"{_AT}(?:sharp )?{_CLOCK}{_OCLOCK}",
        rf"{_AT}{_HOUR}:(?P<minute>\d\d)(?::\d\d)?\.?(?: h| hour)?",
        rf"{_AT}{_HOUR}(?P<minute>[0-5]\d)(?:{_MERIDIEM}|{_OCLOCK})",
        rf"at (?=0){_HOUR}(?P<minute>[0-5]\d){_FREE}",
        rf"(?=[7-9]|\d\d){_HOUR} h (?P<minute>[0-5]\d){_FREE}",
        rf"{_HOUR}(?= sharp)",
        rf"{_AT}{_HOUR} (?P<oclock>uhr)(?: and)?{_LOOSE_MINUTES}",
        rf"at {_HOUR}{_LOOSE_MINUTES}",
        rf"at {_HOUR} h(?: (?P<minute>\d\d))?",
        rf"{_AT}(?P<off>halb|dreiviertel) {_HOUR}{_OCLOCK}?",
        rf"at (?P<off>half) {_HOUR}{_MERIDIEM}?",
        rf"{_AT}(?:a )?(?P<off>quarter|half) {_PAST_OR_TO}",
        rf"{_AT}(?P<off>\d\d?) minute {_PAST_OR_TO}",
        rf"(?:at |(?=\S+ (?:past|before) ))(?P<off>5|10|15|20|25) {_PAST_OR_TO}",
        rf"(?P<off>5|10|15|20|25) (?=after ){_PAST_OR_TO}",
        # A bare number is an hour before a part of the day that has such an hour.
        rf"(?<!label ){_SPOKEN_CLOCK}(?= {_IN_DAYPART})",
        rf"(?<!label )(?=[5-9]|1[01]|[1-4] \S+ afternoon){_SPOKEN_CLOCK}{_BEFORE_DAYPART}",
        rf"(?P<off>half) {_HOUR}{_BEFORE_DAYPART}",
        rf"(?P<off>5|10|20|25) {_PAST_OR_TO}{_BEFORE_DAYPART}",
        rf"(?:(?<=morning )|(?<=afternoon )|(?<=evening )|(?<=night )){_CLOCK}$",
        r"(?:at )?(?P<hour>12)(?= noon| midnight)",
    ],
    "clock clocks": [
        rf"at (?P<clocks>(?:{_ANY_CLOCK}(?: ,)? ){{1,5}}and (?:at )?{_ANY_CLOCK}){_FREE}"
    ],
    "clock daypart": [rf"in the (?P<dayparts>{_TWO_DAYPARTS})"],
    "clock daypart repeat": [rf"every (?P<each_day>(?P<dayparts>{_TWO_DAYPARTS}))"],
    "daypart": [
        rf"{_SHADE}?(?:in the|at|on|by) (?P<daypart>{DAYPART})",
        rf"(?:in the |on )?{_SHADE}(?P<daypart>{DAYPART})",
        r"(?:(?<=12 )|(?<!\d ))(?P<daypart>noon|midnight)",
        r"(?:(?<=\d )|(?<=uhr ))(?P<daypart>frueh)",
        r"(?:(?<=day )|(?<=morrow ))(?P<daypart>early)(?= at [5-9])",
    ],
    "except": [rf"(?:except|not) (?:on |at |a )?{_THE}(?P<except>{_DAY_LIST})"],
}
# These count only next to another part: "do push-ups 10 times" is no series of ten.
_ADDITIONS = {
    "end": [
        r"(?:for |total )?(?P<times>\d{1,4}) times(?: total)?(?! (?:a|per|every) )",
        rf"for (?:the next )?(?P<lasting>{_AMOUNT} {LONG_UNIT})",
        rf"(?P<lasting>{_AMOUNT} {LONG_UNIT}) lang",
    ],
    "clock": [
        r"(?:(?<=hour )|(?<=hourly )|(?<=minute ))(?:from |between )?"
        rf"(?P<window>{_ANY_CLOCK} (?:-|to|until|and) {_ANY_CLOCK})"
    ],
    "zone": [r"(?:in )?zone=(?P<zone>[^? ]+)(?: time)?"],
    "sharp": ["sharp", "my time"],
}
# These are followed by a part of their own, whose fields get this prefix.
_PREFIXES = {
    "end": ("until_", [r"(?:only )?until", "(?P<through>through)"]),
    "start": ("start_", ["starting|from"]),
    "offset": (
        "",
        [
            rf"(?:in )?{_LONG_SPANS} (?P<offset>from|starting|after|before)",
            rf"(?P<spans>[a12] (?P<offset>week|fortnight))(?= on {LONG_WEEKDAY}| today| tomorrow)",
            r"(?P<spans>the (?:day|week)) (?P<offset>after|before)",
            rf"{_SHORT_SPANS} (?P<offset>after|before)",
        ],
    ),
}
# Too uncertain to act on. They are offered as buttons, or read where a day must follow.
_GUESSES = {
    "clock": [
        rf"(?:at |by )?{_CLOCK}(?: h|{_FREE})",
        rf"(?:at |from |between )?{_CLOCK}{_MERIDIEM}? (?:-|to|until|and) {_ANY_CLOCK}",
        rf"{_AT}{_HOUR}(?: h| uhr| and)?{_MINUTES}",
        rf"{_AT}{_HOUR}(?P<minute>[0-5]\d)(?: h| hour| uhr)?{_MERIDIEM}?",
        rf"(?P<off>half) {_HOUR}",
        rf"(?P<off>5|10|15|20|25) {_PAST_OR_TO}",
    ],
    "day": [
        rf"{_THE}(?P<weekday>{WEEKDAY})",
        rf"(?:(?P<weekday>{WEEKDAY}) )?{_THE}{_DAY}{_ORDINAL}",
        rf"(?P<weekday>{WEEKDAY}) {_DAY}",
        rf"{_THE}{_NTH} (?P<nth_of>{WEEKDAY})",
    ],
    "day period": [
        r"(?P<holiday>holiday\d+)",
        _WEEK_LATER,
        rf"{_DAY}\.(?P<month>\d\d?)",
        rf"(?P<year>20\d\d)(?P<month>[01]\d){_DAY}",
        rf"{_THE}(?P<period>weekend)",
    ],
    "period": [rf"(?:next )?(?P<month>{MONTH}){_YEAR}"],
    "period repeat": [rf"(?:within |after ){_LONG_SPANS}"],
    "day period repeat clock daypart": [rf"(?:within |after ){_SHORT_SPANS}"],
    "day repeat": [rf"(?P<weekdays>{WEEKDAY}(?:{_AND} {WEEKDAY}{_END}){{1,6}})"],
    "daypart": [rf"{_THE}(?P<daypart>{DAYPART}|frueh)"],
    "zone": [r"(?:in )?place=(?P<zone>\S+)"],
}


def repeats(fields: Mapping[str, str]) -> bool:
    return bool(fields.keys() & _REPEATING)


@dataclass(frozen=True)
class Phrase:
    """One or more parts of a time."""

    tokens: frozenset[int] = frozenset()
    answers: frozenset[str] = frozenset()
    fields: dict[str, str] = field(default_factory=dict)

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(
            self.tokens | other.tokens, self.answers | other.answers, self.fields | other.fields
        )

    def __len__(self) -> int:
        return len(self.tokens)

    def fits(self, other: "Phrase") -> bool:
        return not (
            self.tokens & other.tokens
            or self.answers & other.answers
            or self.fields.keys() & other.fields.keys()
        )

    @property
    def repeats(self) -> bool:
        return repeats(self.fields)


_Patterns = list[tuple[frozenset[str], re.Pattern[str]]]


def _compiled(table: dict[str, list[str]]) -> _Patterns:
    return [
        (frozenset(answers.split()), re.compile(rf"(?:{pattern}){_END}"))
        for answers, patterns in table.items()
        for pattern in patterns
    ]


@cache
def _patterns() -> tuple[_Patterns, _Patterns, _Patterns, _Patterns]:
    prefixes = {answer: patterns for answer, (_prefix, patterns) in _PREFIXES.items()}
    return _compiled(_PARTS), _compiled(_ADDITIONS), _compiled(prefixes), _compiled(_GUESSES)


class Sentence:
    """Finds the parts and phrases in a list of tokens."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.text = " ".join(token.text for token in tokens)
        self._positions = [0, *accumulate(len(token.text) + 1 for token in tokens)]
        self._parts, self._additions, self._prefixes, self._guesses = _patterns()

    def phrase_at(self, start: int) -> Phrase:
        """Return the longest phrase that begins at this token; it may be empty."""
        phrase, at = Phrase(), start
        while at < min(len(self.tokens), start + _LONGEST_PHRASE):
            comma = self.tokens[at].text == ","
            parts = self.parts_at(at + comma, additions=at > start)
            longest = max(parts, key=lambda part: (len(part), phrase.fits(part)), default=None)
            if longest is None or not phrase.fits(longest):
                break
            has_clock = phrase.fields.keys() & {"hour", "daypart", "clocks"}
            if "zone" in longest.answers and not has_clock:
                break
            phrase += longest + Phrase(frozenset([at]))
            at = start + len(phrase)
        return phrase

    def parts_at(self, at: int, *, additions: bool = True) -> Iterator[Phrase]:
        yield from self._matches(self._parts, at)
        if additions:
            yield from self._matches(self._additions, at)
        for lead in self._matches(self._prefixes, at):
            (answer,), then = lead.answers, at + len(lead)
            days = (it for it in self.guesses_at(then) if it.answers <= {"day", "period"})
            inner = max([*self._matches(self._parts, then), *days], key=len, default=None)
            if not inner or inner.repeats or not lead.fits(inner):
                continue
            if prefix := _PREFIXES[answer][0]:
                fields = {prefix + name: value for name, value in self._whole(inner).fields.items()}
                yield lead + Phrase(self._whole(inner).tokens, fields=fields)
            else:
                yield lead + inner

    def guesses_at(self, at: int) -> Iterator[Phrase]:
        return self._matches(self._guesses, at)

    def _whole(self, day: Phrase) -> Phrase:
        """Add "of June" to "until the end"."""
        periods = self._matches(self._parts, max(day.tokens) + 1)
        fitting = (it for it in periods if it.answers <= {"period", "year"} and day.fits(it))
        return day + max(fitting, key=len, default=Phrase())

    def _matches(self, patterns: _Patterns, at: int) -> Iterator[Phrase]:
        if at >= len(self.tokens) or self.tokens[at].text in words.NOUNS:
            return
        for answers, pattern in patterns:
            if match := pattern.match(self.text, self._positions[at]):
                fields = {name: value for name, value in match.groupdict().items() if value}
                if "minute" in fields and self.tokens[at].typed == "at":
                    fields.setdefault("oclock", "oclock")  # Spoken, so on the 12-hour clock.
                yield Phrase(frozenset(range(at, at + match[0].count(" ") + 1)), answers, fields)
