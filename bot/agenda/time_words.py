"""The English and German words for times, and the parts of a phrase that they form.

Patterns see lower-case words, one space apart, without trailing commas.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


def _numbered(names: str, start: int) -> dict[str, int]:
    """`one eins, two zwei` becomes {"one": 1, "eins": 1, "two": 2, "zwei": 2}."""
    groups = enumerate(names.split(","), start)
    return {name: number for number, group in groups for name in group.split()}


def _any(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


HOURS = _numbered(
    "one eins, two zwei, three drei, four vier, five fünf, six sechs, seven sieben, eight acht,"
    "nine neun, ten zehn, eleven elf, twelve zwölf",
    start=1,
)
NUMBERS: dict[str, float] = {
    **HOURS,
    **dict.fromkeys(["a", "an", "ein", "eine", "einer", "einem", "ner"], 1),
    **dict.fromkeys(
        ["half a", "half an", "a half", "half", "einer halben", "ner halben", "halbe"], 0.5
    ),
    **dict.fromkeys(["a quarter of an", "einer viertel"], 0.25),
    **dict.fromkeys(["one and a half", "anderthalb", "eineinhalb"], 1.5),
    **{"einer dreiviertel": 0.75, "fifteen": 15, "fünfzehn": 15, "twenty": 20, "zwanzig": 20},
    **{"thirty": 30, "dreißig": 30, "forty": 40, "vierzig": 40, "forty-five": 45},
}
SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, YEAR = range(7)
UNITS = _numbered(
    "s sec secs second seconds sek sekunde sekunden, m min mins minute minutes minuten,"
    "h hr hrs hour hours std stunde stunden, d day days tag tage tagen, w week weeks woche wochen,"
    "month months monat monats monate monaten, year years jahr jahre jahren",
    start=SECOND,
)
ADVERBS = _numbered(
    "hourly stündlich, daily everyday täglich, weekly wöchentlich, monthly monatlich,"
    "yearly annually jährlich",
    start=HOUR,
)
_LONG_WEEKDAYS = _numbered(
    "monday montag, tuesday dienstag, wednesday mittwoch, thursday donnerstag, friday freitag,"
    "saturday samstag sonnabend, sunday sonntag",
    start=0,
)
_SHORT_WEEKDAYS = _numbered(
    "mon mo, tue tues di, wed mi, thu thur thurs do, fri fr, sat sa, sun so", start=0
)
WEEKDAYS = _LONG_WEEKDAYS | _SHORT_WEEKDAYS
MONTHS = _numbered(
    "january januar jänner jan, february februar feb, march märz maerz mar mär, april apr,"
    "may mai, june juni jun, july juli jul, august aug, september sept sep,"
    "october oktober oct okt, november nov, december dezember dec dez",
    start=1,
)
DAYS_AHEAD = {
    **_numbered("today this heute heut, tomorrow tmrw tmr morgen, übermorgen uebermorgen", start=0),
    **{"day after tomorrow": 2, "the day after tomorrow": 2, "yesterday": -1, "gestern": -1},
}
# The hour that a part of the day stands for when no clock time comes with it.
DAYPARTS = {
    **dict.fromkeys(["morning", "morgen", "früh", "frueh", "vormittag"], 9),
    **dict.fromkeys(["noon", "midday", "mittag"], 12),
    **dict.fromkeys(["afternoon", "nachmittag"], 15),
    **dict.fromkeys(["evening", "tonight", "abend"], 19),
    **dict.fromkeys(["night", "nacht"], 22),
    **dict.fromkeys(["midnight", "mitternacht"], 24),
}
MINUTES_OFF = {"quarter": 15, "a quarter": 15, "viertel": 15, "half": 30, "halb": 30}
_OFTEN_MISTYPED = [*_LONG_WEEKDAYS, "tomorrow", "morgen", "übermorgen"]


def respelled(word: str) -> str:
    """The day that `word` misspells, or else `word`.

    Only letters left out, doubled or swapped count: "Morgan", "Frida" and "Dienst" are no days.
    """
    days = [
        day
        for day in _OFTEN_MISTYPED
        if day[0] == word[0]
        and set(word) <= set(day)
        and not (day.startswith(word) or word.startswith(day))
    ]
    return next(iter(get_close_matches(word, days, cutoff=0.82)), word)


_NUMBER = rf"(?:\d{{1,4}}(?:[.,]\d{{1,2}})?|{_any(NUMBERS)})"
_UNIT = _any(UNITS)
_LONG_UNIT = _any(unit for unit in UNITS if len(unit) > 2)
# "and" and "am" must not be read as "an d" and "a m".
_SPAN = rf"(?:\d{{1,4}}(?:[.,]\d{{1,2}})? ?{_UNIT}|{_any(NUMBERS)} ?{_LONG_UNIT})"
_HOUR = rf"(?:\d{{1,2}}|{_any(HOURS)}|ein(?= uhr))"
_LONG_WEEKDAY = _any(_LONG_WEEKDAYS)
_WEEKDAY = _any(WEEKDAYS)
# The "do" of "every monday do the bins" is no Thursday.
_LISTED_WEEKDAY = rf"(?!(?:do|so) (?!und |um |\d+[:.]|\d+ uhr)){_WEEKDAY}s?"
_MONTH = _any(MONTHS)
_DAYPART = _any(DAYPARTS)
_THEN_DAYPART = rf"(?: ?(?P<daypart>{_DAYPART})s?)?"
_AT = r"(?:(?:at|um|gegen|around|by) |@ ?)"
_ON = r"(?:(?:on|am|by) )"
_EVERY = r"(?:every|each|(?:an )?jede[nmrs]?|alle)"
_NEXT = r"(?:next|(?:nächste|naechste|kommende)[nrs]?)"
_ORDINAL = r"(?:st|nd|rd|th|\.)"
_BEFORE_DATE = rf"{_ON}?(?:(?P<named_weekday>{_LONG_WEEKDAY}|mon|tue|wed|thu|fri|sat|sun) )?"
_BEFORE_DATE += r"(?:the |de[nm] )?"
_YEAR = r"(?: (?P<year>(?:19|20)\d\d))?"
_AND = r"(?: and | und | & | to | through | bis | ?- ?|[ ,/])"
# In "5 am Montag" and "5 am 3. Mai" the "am" is German.
_MERIDIEM = r"(?: ?(?P<meridiem>[ap])\.?m(?! \w+tag| mittwoch| \d+\.))"
_CLOCK = rf"(?P<hour>{_HOUR})(?:[:.](?P<minute>\d\d))?"
_OCLOCK = r"(?: ?(?P<oclock>uhr|o'?clock))"
_PAST_OR_TO = rf"(?P<direction>past|to|nach|vor) (?P<hour>{_HOUR})(?:{_OCLOCK}|{_MERIDIEM})?"

SPAN = re.compile(rf"(?!and )({_NUMBER}) ?({_UNIT})(?![a-z])")
WEEKDAY_OR_RANGE = re.compile(rf"\b({_WEEKDAY})s?\b(?: ?(?:to|through|bis|-) ?({_WEEKDAY}))?")


@dataclass(frozen=True)
class Part:
    """One piece of a time phrase. A phrase answers each question at most once."""

    answers: frozenset[str]
    pattern: re.Pattern[str]


def _parts(answers: str, *patterns: str) -> list[Part]:
    return [Part(frozenset(answers.split()), re.compile(rf"(?:{p})\.?(?= |$)")) for p in patterns]


# Where several match, the longest wins. The group names are what `time_meaning` reads.
PARTS = [
    *_parts(
        "day repeat",
        rf"in (?P<spans>{_SPAN}(?:(?: and | und | )?{_SPAN}){{0,3}})"
        r"(?:(?<=\dh)(?P<odd_minutes>[0-5]\d)| (?P<and_a_half>and a half))?(?: from now)?",
        rf"(?!this(?! {_DAYPART}))(?P<ahead>{_any(DAYS_AHEAD)}){_THEN_DAYPART}",
        r"(?P<ahead>(?P<daypart>tonight))",
        rf"{_EVERY} (?P<weekdays>{_WEEKDAY}s?(?:{_AND}{_LISTED_WEEKDAY}){{0,6}}){_THEN_DAYPART}",
        rf"(?:on |immer )?(?P<weekdays>{_LONG_WEEKDAY}s(?:{_AND}{_LONG_WEEKDAY}s){{0,6}})"
        + _THEN_DAYPART,
        rf"(?P<workdays>{_EVERY} (?:weekday|workday|werktag|wochentag)|(?:on )?weekdays"
        rf"|werktags|wochentags|an werktagen){_THEN_DAYPART}",
        rf"(?P<weekends>{_EVERY} (?:weekend|wochenende)|(?:on |at )?weekends){_THEN_DAYPART}",
        rf"{_EVERY} (?P<each_day>(?P<daypart>{_DAYPART}))",
        rf"{_EVERY} (?P<monthly>(?P<day>\d{{1,2}})){_ORDINAL}"
        r" (?:of (?:the|each|every) month|(?:des|im) monats?)",
    ),
    *_parts(
        "repeat",
        rf"{_EVERY} (?:(?P<count>{_NUMBER}) ?)?(?P<unit>{_LONG_UNIT}|(?<=\d)[mh])",
        rf"(?:of every|of each) (?P<unit>month)|(?P<adverb>{_any(ADVERBS)})",
    ),
    *_parts(
        "day",
        rf"{_ON}?(?:this |diesen |(?P<next>{_NEXT}) )?(?P<weekday>{_LONG_WEEKDAY}){_THEN_DAYPART}",
        # Short names are ordinary words too ("sun", "do"), so they need company.
        rf"(?:{_ON}|this |(?P<next>{_NEXT}) )(?P<weekday>{_WEEKDAY}){_THEN_DAYPART}",
        rf"(?<!the )(?!do |so )(?P<weekday>{_WEEKDAY})\.?(?= {_AT}?\d)",
        r"(?P<weekday>do|so)\.?(?= um \d| [\d:.]+ uhr)",
        rf"(?P<next_week>{_NEXT}) (?:week|woche) {_ON}?(?P<weekday>{_WEEKDAY}){_THEN_DAYPART}",
        rf"{_ON}?(?P<weekday>{_WEEKDAY}) (?P<next_week>{_NEXT}) (?:week|woche)",
        rf"{_BEFORE_DATE}(?P<iso>(?P<year>\d{{4}}))-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_BEFORE_DATE}(?P<day>\d{{1,2}}){_ORDINAL}? (?:of )?(?P<month>{_MONTH})\.?{_YEAR}",
        rf"{_BEFORE_DATE}(?P<month>{_MONTH}) (?:the )?(?P<day>\d{{1,2}}){_ORDINAL}?{_YEAR}",
        rf"{_BEFORE_DATE}(?P<day>\d{{1,2}})\.(?P<month>0?\d|1[0-3])\.(?P<year>\d{{4}}|\d\d)?",
        r"(?:am|on) (?P<day>\d{1,2})\.(?P<month>\d{1,2})",
        rf"{_BEFORE_DATE}(?P<slashed>\d{{1,2}}/\d{{1,2}})(?:/(?P<year>\d{{4}}|\d\d))?",
        rf"{_ON}(?:the )?(?P<day>\d{{1,2}}){_ORDINAL}",
    ),
    *_parts(
        "clock",
        rf"{_AT}{_CLOCK}{_OCLOCK}?",
        rf"(?!um |gegen ){_AT}?{_CLOCK}{_MERIDIEM}",
        rf"{_CLOCK}{_OCLOCK}",
        r"(?P<hour>\d{1,2}):(?P<minute>\d\d)",
        r"(?:at|um) (?P<hour>\d{1,2})h(?P<minute>\d\d)?",
        rf"{_AT}?(?P<off>halb) (?P<hour>{_HOUR}){_OCLOCK}?",
        rf"{_AT}?(?P<off>{_any(MINUTES_OFF)}) {_PAST_OR_TO}",
        rf"{_AT}(?P<off>5|10|20|25|five|ten|twenty|fünf|zehn|zwanzig) {_PAST_OR_TO}",
    ),
    *_parts(
        "daypart",
        rf"(?:in the|at|am|um|gegen|in der) (?P<daypart>{_DAYPART})",
        r"(?P<daypart>noon|midday|midnight|mitternacht|früh)",
        r"(?P<daypart>morgen|vormittag|mittag|nachmittag|abend|nacht)s",
    ),
]

# "20 min tea". From 7 on, "17h" may as well be a time of day.
BARE_COUNTDOWN = re.compile(rf"(?!(?:[7-9]|\d\d) ?h\b){_SPAN}\.? (?!before|after|vor|nach)")
LEAD_IN = re.compile(r"(?:(?:remind|erinnere?|me|mich|please|bitte|daran|dran)(?: |$))*")
SUBJECT_LEAD_IN = re.compile(
    rf"(?:[-–—] )?{LEAD_IN.pattern}"
    r"(?:(?:to|about|that|of|an(?: de[nm]| die| das)?|ans|dass)(?: |$))?"
)
# A time after one of these describes the subject: "book a table for Friday".
OWNED_BY_SUBJECT = re.compile(r"for|about|of|from|until|für|von|vom|bis|zum|wegen")

# What is left of a time that was only partly understood, by where it would be found.
_ODD_REPEAT = rf"(?:{_EVERY} (?:\S+ ){{0,2}}(?:{_LONG_UNIT}|{_LONG_WEEKDAY})|biweekly|fortnightly)"
_VAGUE_DAY = rf"(?:{_NEXT} (?:{_LONG_UNIT}|weekend)|(?:this|the|am) (?:weekend|wochenende))"
_TIME_WORD = rf"(?:{_LONG_WEEKDAY}s?|{_any(set(DAYS_AHEAD) - {'this'})})"
_ZONE = r"(?:utc|gmt|bst|ces?t|mes?z|[ecmp][sd]t)(?:[+-][\d:]+)?"
LEFT_AFTER_TIME = re.compile(
    rf"(?:(?:{_AT}|{_ON}|(?:in|and|und|or|oder|[-–]) )(?:the )?\d\S*|\d{{1,2}}[:./-]\d\S*"
    rf"|(?:(?:and|und|or|oder|to|[-–]) )?(?:{_AT}{_HOUR}|{_TIME_WORD})|{_AT}(?:half|dreiviertel)"
    rf"|{_ODD_REPEAT}|{_VAGUE_DAY}|{_SPAN} (?:before|after|vor|nach)|for {_SPAN}|week|[ap]m$|pm"
    rf"|(?:before|after|vor|nach|ab|from) (?:\d\S*|{_TIME_WORD}|next|work|lunch|dinner)|{_ZONE}"
    r"|of (?:the|every|each) month|(?:im|des) monats?|until|till|bis|except|außer|starting"
    rf"|{_ON}(?:{_LONG_WEEKDAY}|the (?:first|last)|ersten|letzten)"
    rf"|in {_SPAN}|i[nm] {_MONTH}|thirty|fifteen|forty-five)\.?(?= |$)"
)
LEFT_BEFORE_TIME = re.compile(
    rf"(?:^| )(?:(?:{_EVERY}|the) (?:first|second|third|fourth)|{_WEEKDAY}-{_WEEKDAY}"
    rf"|{_EVERY}|other|last|letzten|ersten|zweiten|dritten"
    r"|before|after|past|half|halb|dreiviertel|between|zwischen|except|außer|starting"
    rf"|(?:\d\S*|{_TIME_WORD}) (?:and|und|or|oder|to|[-–])|(?:in|at|um) {_NUMBER}"
    rf"|{_SPAN} (?:vor|nach)"
    rf"|\d{{1,2}}\.(?:0?\d|1[0-2])|\d{{1,2}}[:/]\d\S*|in {_SPAN}|{_VAGUE_DAY})$"
)
LOOSE_MINUTES = re.compile(r"(?:\d{1,2}|uhr|hours?|stunden?) [0-5][05]")
STRANDED_CLOCK = re.compile(
    r"(?<!for )\b(?:at|um) \d{1,2}(?:(?::\d\d| ?[ap]m| uhr| about| to)\b|[\d.]*$)"
)
STRANDED_DAY = re.compile(
    rf"(?<!for )(?<!für )\b(?:tomorrow|(?:über)?morgen|(?:on|am|{_NEXT}) {_LONG_WEEKDAY}"
    rf"|{_VAGUE_DAY})(?= |\.|$)"
)
STRANDED_REPEAT = re.compile(rf"\b(?:{_ODD_REPEAT}|{_any(ADVERBS)} (?:until|except|bis|außer))\b")
