"""Finds promises in a model's reply that nothing stored will keep. English and German."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from bot.agenda.time_words import DAYPARTS, DAYS_AHEAD, HOURS, MONTHS, UNITS, WEEKDAYS


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


_MAX_PROMISES_PER_SENTENCE = 5  # Bounds the work when a model repeats itself endlessly.

_I_WILL = r"(?:i'll|i will|i shall|i'm going to|i am going to) (?:(?!not |never )\w+ ){0,3}?"
_FEW_WORDS = r"(?:[^\s,;]+ ){0,8}?"
_PROMISE = _pattern(
    rf"\b(?:{_I_WILL}(?:remind you|(?:get|come|circle|report|check) back|let you know|follow up"
    r"|tell you (?:if|when|once|as soon)"
    r"|(?:ping|notify|alert|nudge|message|text|update|wake) you|keep you (?:posted|updated)"
    r"|keep an eye|check (?:in|again|later)|be in touch|(?:send you|set|schedule) an? reminder)"
    r"|you(?:'ll| will) (?:be (?:reminded|notified)|(?:get|receive) a (?:reminder|notification))"
    rf"|i(?:'ve| have)? (?:\w+ )?(?:set|scheduled|created|added|saved) {_FEW_WORDS}reminders?"
    rf"|(?<!\d )reminders?(?:'s)? (?:{_FEW_WORDS}(?:is|are|been) )?(?:now |all |still |already )?"
    r"(?:set|scheduled|created|added|saved)"
    r"|ich erinnere? (?:dich|sie)|erinnere? ich (?:dich|sie)|ich melde? mich|melde? ich mich"
    r"|ich benachrichtige dich|ich halte dich auf dem laufenden"
    rf"|(?:ich (?:sage?|gebe?)|(?:sage?|gebe?) ich) (?:dir|ihnen) {_FEW_WORDS}bescheid"
    rf"|(?:ich werde|werde ich) (?:(?:dich|sie) {_FEW_WORDS}(?:erinnern|benachrichtigen)"
    rf"|mich {_FEW_WORDS}melden|dir {_FEW_WORDS}bescheid)|ich komme {_FEW_WORDS}zurück"
    rf"|erinnerung(?:en)? {_FEW_WORDS}(?:gesetzt|(?:ein|er|)(?:ge)?stellt|eingerichtet|angelegt"
    r"|gespeichert))\b"
)
_OF_REMINDING = _pattern(r"remind|erinner|ping|notif|alert|nudge|wake|let you know|bescheid|melde")
_SENT = _pattern(
    rf"\bi(?:'ve| have)? (?:just |now )?sent {_FEW_WORDS}(?:e-?)?mail\b"
    rf"|\b(?:e-?)?mail {_FEW_WORDS}(?:has been|was) (?:successfully )?sent\b|^\W*e-?mail sent\b"
    rf"|\b(?:ich habe {_FEW_WORDS}(?:e-)?mail|(?:e-)?mail {_FEW_WORDS}(?:wurde|ist)) {_FEW_WORDS}"
    r"(?:gesendet|verschickt|abgeschickt|versendet)"
)
_NEGATION = _pattern(r"\b(?:no|not|never|cannot|nicht|nie|kein\w*)\b|n't\b")
_NEGATED_AFTER = _pattern(r"(?: \w+){0,3} (?:nicht|nie)\b")
_CLAUSE_END = _pattern(r"[,;:–—](?!\d)| - |\b(?:but|and|so|aber|und)\b")
_CONDITION_BEFORE = _pattern(
    r"\b(?:(?:if|once|as soon as) you|(?:wenn|falls|sobald) du|(?:tell|give|send) me|let me know"
    r"|just say|say the word|(?:sag|gib|nenn|schick|schreib)e? (?:mir|einfach|bescheid))\b"
)
_CONDITION_AFTER = _pattern(
    r"(?<!know )\b(?:if|once|when|as soon as) you(?:'d| would)? "
    r"(?:like|want|wish|tell|give|send|confirm|say)\b"
    r"|\b(?:wenn|falls|sobald) du (?:mir|(?:das |es )?(?:willst|möchtest|magst))\b"
)
_QUESTION = _pattern(r"(?<!ok)(?<!okay)(?<!alright)\?\W*\Z")

# Words that are not the assistant's own: code, quotations, and a letter up to its sign-off.
_GREETING = r"(?:dear|hi|hello|hey|hallo|liebe[r]?|sehr geehrte[r]?)\b[^\n,]{0,40},"
_SIGN_OFF = r"(?:(?:\w+ ){0,2}(?:regards|grüßen?|gruß)|best|sincerely|cheers|thanks|yours)"
_NOT_SAID = _pattern(
    r"(?s:```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z))|`[^`\n]+`|^ {0,3}>.*"
    r'|"[^"]{1,600}"|[“„][^“”„]{1,600}[”“"]|[«»][^«»]{1,600}[«»]'
    r"|(?<!\w)['‘](?:[^'\n]|'(?=\w)){1,300}'(?!\w)"
    rf"|^{_GREETING}(?s:.{{0,3000}}?)^{_SIGN_OFF}[,!.]? *$"
    rf"|\b(?:draft|entwurf)\b[^\n:]{{0,80}}:\s+(?:.+\n+)?{_GREETING}\s*(?:.+\n?)*"
)
_SENTENCE_END = re.compile(
    r"\n|(?<=[.!?])(?<!\d\.)(?<!\b[ap]\.m\.)(?<!\b[DM]r\.) +"
    rf"|(?<=[\dm]\.) +(?=[A-Z])(?!(?i:{'|'.join(MONTHS)})\b)"
)
_CLOCK = _pattern(
    r"(?:\b(?:at|um|gegen|for|für) (?:(?P<half>halb|half past) )?"
    r"|\b(?=\d{1,2}(?::\d\d|(?:\.\d\d)? ?(?:[ap]\.?m\b|uhr))))"
    rf"(?P<hour>\d{{1,2}}|{'|'.join(HOURS)})(?:[:.](?P<minute>\d\d))?"
    rf"(?: ?(?P<meridiem>[ap])\.?m)?\b(?!\.? (?:{'|'.join(MONTHS)})\b)"
)
_ALREADY = _pattern(r"\b(?:already|still|your reminder|schon|bereits|noch|deine erinnerung)\b")
_FILLER = _pattern(
    r"the|and|for|about|that|this|your?|with|then|now|all|yes|sure|okay|done|will|have|has|been"
    r"|are|just|also|again|later|next|every|each|before|time|clock|half|past|planned|as|sharp"
    r"|already|still|remind\w*|set|scheduled|created|added|saved|get|back|let|know|going|send"
    r"|de[mnrs]|die|das|dass|[dm]?ein\w{0,2}|ich|[dm]ich|dir|daran|dran|für|und|uhr|halb|ist"
    r"|habe?|wurde|werde|dann|wie|geplant|schon|bereits|noch|gerne?|jeden|erinner\w*|gesetzt"
    r"|\w*stellt|eingerichtet|angelegt|gespeichert|ans|wegen|gegen"
)
# Sharing one of these does not make "call mum" and "call the bank" the same errand.
_ANY_ERRAND = _pattern(r"call|buy|take|pay|check|book|pick|an(?:zu)?rufen|kaufen|(?:be)?zahlen")
_TIME_WORDS = {*DAYPARTS, *DAYS_AHEAD, *HOURS, *MONTHS, *UNITS, *WEEKDAYS}


def unbacked(
    reply: str, reminders: Sequence[tuple[str, datetime]], *, just_stored: bool = False
) -> list[str]:
    """The sentences of `reply`, as exact substrings, that promise later work or claim a reminder.

    `reminders` are the existing ones, as subject and next local time; a remark on one of them is
    no new promise. If one was `just_stored`, the model may name it in words of its own.
    """
    plain, said = _own_words(reply)
    found = []
    for start, end in _sentences(said):
        clause = _promising_clause(said[start:end])
        if clause is not None and not any(
            _is_remark(plain[start:end], clause, *reminder, just_stored) for reminder in reminders
        ):
            found.append(reply[start:end].strip())
    return found


def claims_of_sending(reply: str) -> list[str]:
    """The sentences of `reply` which say that a mail has gone out."""
    _plain, said = _own_words(reply)
    sentences = ((reply[start:end].strip(), said[start:end]) for start, end in _sentences(said))
    return [
        sentence
        for sentence, own in sentences
        if _SENT.search(own) and not (_NEGATION.search(own) or _QUESTION.search(own))
    ]


def _own_words(reply: str) -> tuple[str, str]:
    """With plain apostrophes, and also without quotations. Both keep every position."""
    plain = reply.replace("’", "'")
    return plain, _NOT_SAID.sub(lambda match: re.sub(r"[^\n]", "\0", match[0]), plain)


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for boundary in _SENTENCE_END.finditer(text):
        yield start, boundary.start()
        start = boundary.end()
    yield start, len(text)


def _promising_clause(sentence: str) -> int | None:
    """Where the clause begins that makes a firm promise, if one does."""
    if _QUESTION.search(sentence):
        return None
    for promise in islice(_PROMISE.finditer(sentence), _MAX_PROMISES_PER_SENTENCE):
        before, after = sentence[: promise.start()], sentence[promise.end() :]
        if _CONDITION_BEFORE.search(before) or _CONDITION_AFTER.search(after):
            return None
        clause = max((end.end() for end in _CLAUSE_END.finditer(before)), default=0)
        if not (_NEGATION.search(sentence, clause, promise.end()) or _NEGATED_AFTER.match(after)):
            return clause
    return None


def _is_remark(sentence: str, clause: int, subject: str, due: datetime, just_stored: bool) -> bool:
    promise = sentence[clause:]
    clocks = [_agrees(clock, due) for clock in _CLOCK.finditer(promise)]
    days = {WEEKDAYS[word] for word in _words(promise) if len(word) > 5 and word in WEEKDAYS}
    if (clocks and not any(clocks)) or (days and due.weekday() not in days):
        return False
    if just_stored and _OF_REMINDING.search(promise):
        return True
    if topic := _topic(promise):
        return bool(topic & _topic(subject))
    # A bare "I'll get back to you" is about nothing, so no reminder covers it.
    return bool(clocks or _topic(sentence) & _topic(subject) or _ALREADY.search(sentence))


def _agrees(clock: re.Match[str], due: datetime) -> bool:
    spoken, meridiem = clock["hour"].casefold(), (clock["meridiem"] or "").lower()
    hour = int(spoken) if spoken.isdecimal() else HOURS.get(spoken, 0)
    minutes = hour * 60 + int(clock["minute"] or 0)
    minutes += {"halb": -30, "half past": 30}.get((clock["half"] or "").lower(), 0)
    if meridiem:
        minutes = minutes % 720 + (720 if meridiem == "p" else 0)
    half_of_day_known = meridiem or hour > 12 or spoken.startswith("0")
    return (due.hour * 60 + due.minute - minutes) % (1440 if half_of_day_known else 720) == 0


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))


def _topic(text: str) -> set[str]:
    """The telling words, cut short so that "Zahnarzt" meets "Zahnarzttermin"."""
    words = {word for word in _words(text) - _TIME_WORDS if not _FILLER.fullmatch(word)}
    telling = {word for word in words if not _ANY_ERRAND.fullmatch(word)}
    return {word.removesuffix("s")[:6] for word in telling or words}
