"""Guesses which sentences of a model's answer claim or promise an action. English and German.

Patterns cannot tell a claim from a translation of one. So whoever uses a guess must leave the
model's words alone, say only what is true either way, and learn nothing from it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

from bot.agenda.time_words import MONTHS


class Kind(StrEnum):
    REMINDER = auto()
    FOLLOW_UP = auto()
    CALENDAR = auto()
    MAIL = auto()
    DRAFT = auto()
    MEMORY = auto()
    TODO = auto()
    BOOKING = auto()


@dataclass(frozen=True)
class Claim:
    kind: Kind
    sentence: str
    words: str
    """The sentence from the claiming clause on, without quotations."""
    alters: bool = False
    """Something is said to be moved or removed, so its existence proves nothing."""
    passive: bool = False
    """It does not say who acted, and may report on something read."""
    vague: bool = False
    """The kind is guessed from the verb alone, as in "I've sent it"."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


_LONGEST_SENTENCE = 400  # Bounds the work when a model repeats itself endlessly.
_WORDS = r"(?:[^\s,;]+ ){0,8}?"
_I_WILL = rf"\b(?:i'll|i will|i'm going to) {_WORDS}"
_PROMISES = {
    Kind.REMINDER: _pattern(
        rf"{_I_WILL}(?:(?:remind|ping|nudge|wake) you|(?:send you|set) a reminder)"
        r"|\byou(?:'ll| will) (?:be reminded|(?:get|receive) a reminder)"
        rf"|\b(?:ich erinnere|erinnere ich) dich|\b(?:ich werde|werde ich) dich {_WORDS}erinnern"
    ),
    Kind.FOLLOW_UP: _pattern(
        rf"{_I_WILL}(?:(?:get|come|report|check) back|let you know|follow up|keep an eye"
        r"|(?:notify|alert|update) you|keep you (?:posted|updated)|tell you (?:if|when|as soon))"
        rf"|\b(?:ich melde|melde ich) mich|\b(?:ich werde|werde ich) mich {_WORDS}melden"
        rf"|\b(?:ich (?:sage?|gebe)|(?:sage?|gebe) ich) dir {_WORDS}bescheid"
        rf"|\bich (?:be)?halte {_WORDS}(?:auf dem laufenden|im auge)"
    ),
    Kind.CALENDAR: _pattern(
        r"\b(?:now (?:in|on) your calendar|(?:in|on) your calendar now)"
        r"|\bjetzt (?:im|in deinem) kalender"
    ),
}
_STATES = {
    Kind.MAIL: _pattern(r"(?:mail|message|reply|antwort) (?:is on its way|ist raus)"),
    Kind.BOOKING: _pattern(r"\b(?:booking|reservation|order) (?:is )?confirmed"),
}

# Past participles, with the kind that each means if the clause names none.
_VERBS: dict[str, Kind | None] = {
    "set|created|added(?! up)|saved|stored|put|noted|entered|blocked": None,
    "gesetzt|(?:ein)?gestellt|erstellt|eingerichtet|angelegt|gespeichert|hinzugefügt|notiert": None,
    "moved|changed|updated|deleted|removed|marked|geändert|aktualisiert|gelöscht|entfernt": None,
    "(?:re)?scheduled|cancell?ed|eingetragen|verschoben|abgesagt": Kind.CALENDAR,
    "(?:ticked|checked|crossed) (?:it |that )?off|abgehakt": Kind.TODO,
    "sent(?! you)|e-?mailed|forwarded|replied|(?:ab|ver)?(?:ge)?(?:schickt|sendet)"
    "|weitergeleitet|geantwortet": Kind.MAIL,
    "drafted|entworfen": Kind.DRAFT,
    "booked(?! solid| out| up)|reserved|ordered(?!.* by )|bought|purchased|paid|submitted|published"
    "|deployed|gebucht|reserviert|bestellt|gekauft|bezahlt|überwiesen|eingereicht": Kind.BOOKING,
}
_VERB = _pattern(rf"\b(?:{'|'.join(f'({verbs})' for verbs in _VERBS)})\b")
_ALTERING = _pattern(
    "moved|changed|updated|deleted|marked|resched|cancel|off"
    "|geändert|aktualisiert|gelöscht|entfernt|verschoben|abgesagt|abgehakt"
)
# The first that a clause names counts: "a reminder for your meeting" is no calendar entry.
_NOUNS = (
    (Kind.CALENDAR, _pattern(r"calendar|kalender")),
    (Kind.REMINDER, _pattern(r"reminder|erinnerung")),
    (Kind.TODO, _pattern(r"\bto-?dos?\b|your (?:\w+ )?list|priorit|aufgabe|deiner? \w*liste")),
    (Kind.MEMORY, _pattern(r"\b(?:to|my) memory|\bmy notes|gedächtnis")),
    (Kind.CALENDAR, _pattern(r"\b(?:event|appointment|meeting)s?\b|termin\b")),
)
_MAIL = _pattern(r"mail|\breply\b|\banswer\b|invitation|antwort|einladung")
_BOOKABLE = _pattern(r"\b(?:table|room|flight|hotel|ticket|seat|tisch|zimmer|flug)")

# What stands before the verb.
_BY_SPEAKER = _pattern(
    r"\b(?:i|we)(?:'ve| have)? (?:[^;]* and )?(?:(?:just|now|also|already|then|\w+ly) )*\Z"
    r"|(?:\bich habe?|\bhabe? ich|\Ahabe?) [^,;]*\Z"
)
_BY_NOBODY = _pattern(
    r"(?:\b(?:been|is|are|was)|'s) (?:(?:now|all|\w+ly) )*\Z|\b(?:wurden?|ist|sind) [^,;]*\Z"
    r"|\A(?:[\w-]+ )?(?:reminder|event|(?:e-?)?mail|table|erinnerung|termin|tisch) \Z"
)
_NO_SUBJECT = _pattern(r"\A(?:(?:done|ok|okay|erledigt)\W+)?(?:ist )?\Z")
_ENDS_OR_GOES_ON = _pattern(r"\W*\Z|,| (?:to|for|in|it|a|the)\b")
_BY_OTHERS = _pattern(r"\b(?:by|von|vom) (?!\d)")

_CLAUSE_END = _pattern(r"[,;:–—](?!\d)| - |\b(?:but|and|so|aber|und)\b")
_NEGATION = _pattern(r"\b(?:no|not|nothing|never|cannot|nicht|nichts|nie|kein\w*)\b|n't\b")
_NEGATED_AFTER = _pattern(r"(?: \w+){0,3} (?:nicht|nie)\b| (?:no|nothing)\b")
_UNSURE = _pattern(
    r"(?<!okay)(?<!ok)\?\W*\Z|\b(?:if i|(?:tell|give|send) me|let me know|(?:sag|gib|nenn) mir)\b"
    r"|\b(?:if|once|when|after|as soon as) your?(?:'d)? (?:like|want|tell|confirm|tap|approv)"
    r"|\b(?:wenn|falls|sobald) du\b|\blast (?:week|month|year)\b"
)

# Words that are not the assistant's own: code, quotations, and a letter up to its sign-off.
_GREETING = r"(?:dear|hi|hello|hallo|liebe[r]?|sehr geehrte[r]?)\b[^\n,]{0,40},"
_SIGN_OFF = r"(?:(?:\w+ ){0,2}(?:regards|grüßen?|gruß)|best|sincerely|cheers|thanks|yours)"
_QUOTED = _pattern(
    r"(?s:```.*?(?:```|\Z))|^ {0,3}>.*"
    r'|"[^"]{1,600}"|[“„][^“”„]{1,600}[”“"]|[«»][^«»]{1,600}[«»]'
    r"|(?<!\w)['‘](?:[^'\n]|'(?=\w)){1,300}'(?!\w)"
    rf"|^{_GREETING} *$(?s:.{{0,3000}}?)(?:^{_SIGN_OFF}[,!.]? *$|\Z)"
)
_SENTENCE = re.compile(
    rf"(?:[^\n.!?]|[.!?](?! )|(?<=\b[DM]r)\.|(?<=[\dm])\.(?= (?:[a-z]|(?i:{'|'.join(MONTHS)})\b)))+"
    r"[.!?]?"
)

_HANDS_OVER = _pattern(
    r"\b(?:i(?:'ve| have)? (?:wrote|written|saved|created|made|put)|attached|find it"
    r"|(?:it|report|chart|text|result|script) is in|ich habe|angehängt|anbei|steht in)\b"
    r"|\A(?:see|siehe|saved|wrote|created|files?:|dateien?:)(?! the \w+'s)"
)
_FILE = re.compile(
    r"(?<![\w/.:-])((?:[\w-]{1,80}/){0,8}[\w-]{1,80}"
    r"\.(?:md|txt|csv|json|py|sh|png|jpe?g|svg|pdf|html|xlsx|docx))\b"
)
_TESTS_PASS = _pattern(
    r"\btests? (?:(?:all|now|have|are|sind|laufen) )?"
    r"(?:pass(?:e[sd]|ing)?|green|succeed(?:ed)?|grün|bestanden|durch)\b(?! rate)"
)


def find(answer: str) -> list[Claim]:
    """Return the answer's claims and promises, without offers, denials and quotations."""
    found = []
    for sentence, own in _statements(answer):
        for patterns in (_PROMISES, _STATES):
            found += [
                Claim(kind, sentence, own[_clause(own, said)[0] :], passive=patterns is _STATES)
                for kind, words in patterns.items()
                if (said := _says(words, own))
            ]
        found += filter(None, (_action(sentence, own, verb) for verb in _VERB.finditer(own)))
    return found


def is_claiming_word(word: str) -> bool:
    """True for a word that says what was done, and not to what."""
    return bool(_VERB.fullmatch(word) or any(nouns.match(word) for _kind, nouns in _NOUNS))


def of_files(answer: str) -> list[str]:
    """Return the names of the files that the answer hands over."""
    handing = (own for _sentence, own in _statements(answer) if _says(_HANDS_OVER, own))
    return list(dict.fromkeys(name for own in handing for name in _FILE.findall(own)))


def of_passed_tests(answer: str) -> bool:
    return any(_says(_TESTS_PASS, own) for _sentence, own in _statements(answer))


def _statements(answer: str) -> Iterator[tuple[str, str]]:
    """Yield each firm sentence as written, and without quotations and ornament."""
    plain = answer.replace("’", "'")
    unquoted = _QUOTED.sub(lambda quoted: re.sub(r"[^\n]", "\0", quoted[0]), plain)
    for sentence in _SENTENCE.finditer(unquoted):
        own = re.sub(r"\A[^\w\0]+|\*", "", sentence[0][:_LONGEST_SENTENCE]).strip()
        if not _UNSURE.search(own):
            yield answer[sentence.start() : sentence.end()].strip(), own


def _says(words: re.Pattern[str], own: str) -> re.Match[str] | None:
    return next((found for found in words.finditer(own) if not _is_denied(own, found)), None)


def _is_denied(own: str, found: re.Match[str]) -> bool:
    start, _end = _clause(own, found)
    return bool(_NEGATION.search(own, start, found.end()) or _NEGATED_AFTER.match(own, found.end()))


def _clause(own: str, found: re.Match[str]) -> tuple[int, int]:
    start = max((end.end() for end in _CLAUSE_END.finditer(own, 0, found.start())), default=0)
    end = _CLAUSE_END.search(own, found.end())
    return start, end.start() if end else len(own)


def _action(sentence: str, own: str, verb: re.Match[str]) -> Claim | None:
    """Return the claim that this verb makes, if any."""
    start, end = _clause(own, verb)
    before, clause = own[: verb.start()], own[start:end]
    terse = _NO_SUBJECT.match(before) and _ENDS_OR_GOES_ON.match(own, verb.end())
    passive = not (terse or _BY_SPEAKER.search(before))
    if _is_denied(own, verb) or (
        passive and (not _BY_NOBODY.search(before) or _BY_OTHERS.search(clause))
    ):
        return None
    kind = list(_VERBS.values())[(verb.lastindex or 1) - 1]
    if kind in (Kind.MAIL, Kind.DRAFT):
        named = bool(_MAIL.search(clause))
    elif kind is Kind.BOOKING:
        named = bool(_BOOKABLE.search(clause))
    else:
        noun = next((each for each, words in _NOUNS if words.search(clause)), None)
        kind, named = noun or kind, bool(noun)
    if not kind or (passive and not named):
        return None
    if kind is Kind.DRAFT and (not named or own.endswith(":")):  # The text itself follows.
        return None
    vague = not named or (kind is Kind.TODO and "list" in clause.lower())  # Or a list in a file.
    return Claim(kind, sentence, own[start:], bool(_ALTERING.search(verb[0])), passive, vague)
