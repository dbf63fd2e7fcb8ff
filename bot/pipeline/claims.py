"""Guesses which sentences of a model's answer claim or promise an action. English and German.

Patterns cannot tell a claim from a translation of one. So whoever uses a guess must leave the
model's words alone, say only what is true either way, and learn nothing from it.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from bot.agent.promises import ClaimKind


class Claim(NamedTuple):
    kind: ClaimKind
    about: str
    """The rest of its sentence, without the words that make it a claim."""
    alters: bool
    """Something is said to be moved or removed, so its existence proves nothing."""


_pattern = partial(re.compile, flags=re.IGNORECASE | re.MULTILINE)

_WILL = r"\bi(?:'ll| will) (?:\S+ ){0,6}?"
_PROMISES = {
    ClaimKind.REMINDER: rf"{_WILL}(?:remind|ping|nudge) you|\bich erinnere dich|\berinnere ich dich"
    r"|\bich werde dich(?=.* erinnern)|\byou(?:'ll| will) get a reminder",
    ClaimKind.FOLLOW_UP: rf"{_WILL}(?:(?:get|report|check) back|let you know|follow up|keep an eye"
    r"|(?:notify|alert) you|keep you posted)|\bich melde mich|\bmelde ich mich"
    r"|\b(?:ich (?:sage?|gebe)|(?:sage?|gebe) ich) dir(?=.* bescheid)",
}
_ALTERED = (
    "moved|rescheduled|changed|updated|cancell?ed|deleted|removed"
    "|verschoben|geändert|abgesagt|gelöscht"
)
_STORED = (
    f"{_ALTERED}|set|created|added|saved|stored|put(?! together)|scheduled|blocked|marked"
    "|gesetzt|gestellt|erstellt|angelegt|eingetragen|gespeichert|hinzugefügt|notiert|geblockt"
)
# Past participles and the nouns that go with them. The first kind that fits a clause counts.
_DEEDS = {
    ClaimKind.REMINDER: (_STORED, "reminder|erinnerung"),
    ClaimKind.TODO: (_STORED, r"to-?do|your (?:\w+ )?list|aufgabe|deiner? \w*liste"),
    ClaimKind.MEMORY: (_STORED, "(?:to|my) memory|gedächtnis"),
    ClaimKind.CALENDAR: (_STORED, "[ck]alend[ae]r|event|appointment|meeting|termin"),
    ClaimKind.MAIL: (
        "sent(?! you)|e-?mailed|forwarded|replied|(?:abge|ge|ver)(?:schickt|sendet)|weitergeleitet",
        "(?:e-?)?mail|reply|antwort",
    ),
    ClaimKind.BOOKING: (
        "booked(?! solid)|reserved|ordered(?!.* by )|paid|gebucht|reserviert|bestellt|bezahlt",
        "table|room|flight|hotel|ticket|tisch|zimmer|flug",
    ),
}
_EDITS_TEXT = _pattern(r"\b(?:(?:in|to) the draft|i[mn] (?:den )?entwurf)\b")
_NEEDS_NO_NOUN = (ClaimKind.MAIL, ClaimKind.BOOKING)
_OWN = (
    r"(?:\bi(?:'ve| have)? (?:.* and )?(?:just |also |now )?|(?:\bich |^)habe? .*|\bhabe? ich .*)"
    r"\b(?:{verbs})\b|^(?:(?:{nouns}) )?(?:{verbs})(?:\W*$| (?:to|for|in)\b)"
)
_PASSIVE = r"\b(?:been|is|is now|(?:ist|wurde)(?: (?!von)\S+){{0,3}}) (?:{verbs})\b(?! by )"

_CLAUSE_END = _pattern(r"[,;–—](?!\d)|\b(?:but|aber)\b")
_DENIAL = _pattern(r"(?<!with )\b(?:no|not|nothing|never|nicht|nichts|nie|kein\w*)\b|n't\b")
_NOT_FIRM = _pattern(
    r"\?\W*$|\b(?:if i|if you|once you|tell me|your tap|already|last (?:week|month|year))\b"
    r"|\b(?:(?:wenn|falls|sobald) du|sag mir|schon|bereits)\b"
)
# Words that are not the assistant's own: code, quotations, and a letter up to its sign-off.
_QUOTED = _pattern(
    r"""(?s:```.*?(?:```|\Z))|^>.*|["“„«»][^"“”„«»]{1,600}["“”«»]|(?<!\w)['‘].{1,300}?'(?!\w)"""
    r"|^(?:dear|hi|hello|hallo|liebe|sehr geehrte).{0,40},$"
    r"(?s:.*?)(?:^(?:.{0,20}(?:regards|grüßen?)|best|sincerely|thanks),?$|\Z)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.) (?![a-z])|\n")
_LONGEST_SENTENCE = 400  # Bounds the work when a model repeats itself endlessly.

_HANDS_OVER = _pattern(
    r"\b(?:i(?:'ve| have)? (?:wrote|written|saved|created|made|put)|attached|is in|ich habe|anbei"
    r"|steht in)\b|^(?:see|siehe|saved|wrote|created)(?! the \w+'s)"
)
_FILE = re.compile(r"(?<![\w/.:-])[\w/-]+\.(?:md|txt|csv|json|py|sh|png|jpe?g|svg|pdf|html)\b")
_TESTS_PASS = _pattern(r"\btests? (?:all |now |sind )?(?:pass(?:e[sd])?|grün|bestanden)\b(?! rate)")


def find(answer: str, *, passive: bool) -> list[Claim]:
    """Return the answer's claims and promises, without offers, denials and quotations.

    With `passive`, "the table is booked" counts too. After reading, that is usually a report.
    """
    found = []
    for sentence, clause in _clauses(answer):
        for kind, promise in _PROMISES.items():
            if said := _pattern(promise).search(clause):
                found.append(Claim(kind, sentence.replace(said[0], " "), alters=False))
        for kind, (verbs, nouns) in () if _EDITS_TEXT.search(clause) else _DEEDS.items():
            is_named = _pattern(nouns).search(clause)
            forms = f"{_OWN}|{_PASSIVE}" if passive and is_named else _OWN
            claims_it = _pattern(forms.format(verbs=verbs, nouns=nouns)).search(clause)
            if claims_it and (is_named or kind in _NEEDS_NO_NOUN):
                about = _pattern(rf"\b(?:{verbs}|{nouns})s?\b").sub(" ", sentence)
                found.append(Claim(kind, about, bool(_pattern(_ALTERED).search(clause))))
                break
    return found


def of_files(answer: str) -> list[str]:
    """Return the names of the files that the answer hands over."""
    handing = (whole for whole, clause in _clauses(answer) if _HANDS_OVER.search(clause))
    return list(dict.fromkeys(name for sentence in handing for name in _FILE.findall(sentence)))


def of_passed_tests(answer: str) -> bool:
    return any(_TESTS_PASS.search(clause) for _sentence, clause in _clauses(answer))


def _clauses(answer: str) -> Iterator[tuple[str, str]]:
    """Yield each clause that the assistant states as true, after its sentence."""
    own = _QUOTED.sub(" ", answer.replace("’", "'").replace("*", ""))
    for sentence in (each[:_LONGEST_SENTENCE] for each in _SENTENCE_END.split(own)):
        for clause in () if _NOT_FIRM.search(sentence) else _CLAUSE_END.split(sentence):
            if not _DENIAL.search(clause):
                yield sentence, re.sub(r"^\W+", "", clause)
