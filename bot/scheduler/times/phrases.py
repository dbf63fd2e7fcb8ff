"""Times as people type them, in English or German, whatever the configured language.

A reading counts only if it is the only one, and no word that could change it is left over.
Otherwise `Unclear` is raised, with the likely readings.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from bot.scheduler import notation
from bot.scheduler.schedule import Once, Recurring, Schedule, ScheduleError, wall_time
from bot.scheduler.times import leftovers, words
from bot.scheduler.times.clocks import NAMES_A_CLOCK
from bot.scheduler.times.days import DAY, NAMES_A_DAY, CannotTell, Fields, length_of, no_such_time
from bot.scheduler.times.grammar import SPANS, Phrase, Sentence, repeats
from bot.scheduler.times.meaning import is_after, is_countdown, meanings
from bot.scheduler.times.tokens import Token, tokens_of
from config.i18n import _, moment, number
from guard.text import literal

MAX_LENGTH = 2000
_MOST_READINGS = 3
_MOST_PARTS = 16
_ISO_MOMENT = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d[\d:.,]*(?:Z|[+-][\d:]+)?", re.I)
_ASKING = r"(?:(?:remind|erinnere?|me|mich|please|bitte|daran|dran)[,:]?(?:\s+|$))*"
_LEAD_IN = re.compile(_ASKING, re.I)
_SUBJECT_LEAD_IN = re.compile(
    rf"(?:[-–—]\s+)?{_ASKING}(?:(?:to|about|that|of|an(?: de[nm]| die| das)?|ans|dass)(?:\s+|$))?",
    re.I,
)
# A time after one of these describes the subject: "book a table for Friday".
_OWNERS = ("for", "about", "of", "from", "until")
_DANGLING = (*_OWNERS, "before", "after")
# "20 min tea". From 7 on, "17h" may as well be a time of day.
_BARE_COUNTDOWN = re.compile(r"(?!(?:[7-9]|\d\d) h\b)(?:a )?\S+ (?:sec|minute|h|hour|day|week)\b")
_SHIFT = re.compile(rf"(?P<spans>{SPANS}) (?P<direction>later|ago)")
_SAME_TIME = re.compile(
    r"\b(?:(?:at )?(?:the )?same time|(?:zur )?(?:gleiche|selbe)n? (?:uhr)?zeit)\b", re.I
)


class Reading(NamedTuple):
    schedule: Schedule
    subject: str


class Unclear(ScheduleError):
    """A time that has no single reading.

    `readings` are the likely ones. Where there are none, `subject` still awaits a time.
    """

    def __init__(self, text: str, readings: Iterable[Reading] = (), subject: str = "") -> None:
        super().__init__(text)
        distinct: dict[Schedule, Reading] = {}
        for reading in readings:
            distinct.setdefault(reading.schedule, reading)
        self.readings, self.subject = [*distinct.values()][:_MOST_READINGS], subject


class NotUnderstood(Unclear):
    """Some words were not read. A model may do better."""


def fields_of(text: str) -> Fields:
    """Return the fields of a text that is nothing but a time. Raises NotUnderstood."""
    sentence = _sentence(text)
    phrase = sentence.phrase_at(0)
    if len(phrase) < len(sentence.tokens):
        # With no subject to belong to, "Christmas" and "sat" can only be days.
        days = (it for it in sentence.guesses_at(0) if it.answers <= {"day", "period"})
        for guess in sorted(days, key=len, reverse=True)[:1]:
            rest = sentence.phrase_at(len(guess))
            may_be_hour = re.fullmatch(r"\d\d?(?:\.\d+)?", sentence.tokens[len(guess) - 1].text)
            if guess.fits(rest) and not may_be_hour:
                phrase = max(phrase, guess + rest, key=len)
        places = (it for it in sentence.guesses_at(len(phrase)) if it.answers == {"zone"})
        phrase += next(filter(phrase.fits, places), Phrase())
    if not phrase or len(phrase) < len(sentence.tokens):
        rest_at = sentence.tokens[len(phrase)].start if sentence.tokens else 0
        raise NotUnderstood(_not_understood(text[rest_at:]))
    return dict(phrase.fields)


def parse_schedule(text: str, now: datetime, *, timetable: bool = False) -> Schedule:
    """Read a text that is nothing but a time: ISO 8601, cron, an RRULE or a phrase.

    `now` is in the owner's zone. In a `timetable`, "6:30" is in the morning, and "weekly" and
    "monthly" mean Monday and the 1st whenever they are read. Raises ScheduleError.
    """
    return _written(text, now) or _only(fields_of(text), now, text, timetable=timetable)


def parse_move(text: str, now: datetime, due: datetime) -> Schedule:
    """As `parse_schedule`, but a day alone keeps the time of `due`, and a time alone its day."""
    if written := _written(text, now, due):
        return written
    if shifted := _shifted(text, now, due):
        return shifted
    text = _SAME_TIME.sub("", text).strip(" ,")
    fields = fields_of(f"at {text}" if text.isdecimal() or text in words.DAYPARTS else text)
    names_a_day = fields.keys() & {*NAMES_A_DAY, "weekdays", "yearly", "monthly"}
    if names_a_day and not fields.keys() & NAMES_A_CLOCK and not is_countdown(fields):
        if fields.get("unit") not in words.SECONDS_IN and fields.get("rhythm") != "hourly":
            fields |= {"hour": f"{due:%H}", "minute": f"{due:%M}", "iso": "exact"}
    elif not names_a_day and not repeats(fields) and due.date() > now.date():
        fields |= {"year": str(due.year), "month": str(due.month), "day": str(due.day)}
    return _only(fields, now, text)


def _shifted(text: str, now: datetime, due: datetime) -> Once | None:
    """Return the time for "an hour later" or "2 days earlier", which count from `due`."""
    if not (match := _SHIFT.fullmatch(_sentence(text).text)):
        return None
    assert now.tzinfo is not None
    sign = 1 if match["direction"] == "later" else -1
    step, elapsed = length_of(match["spans"])
    since = due.astimezone(now.tzinfo) if step or _is_ahead(Once(due), now) else now
    try:
        day = wall_time(since.replace(tzinfo=None) + step * sign, now.tzinfo) if step else since
        once = Once((day.astimezone(UTC) + sign * elapsed).astimezone(now.tzinfo))
    except (ValueError, OverflowError):
        raise no_such_time() from None
    if not _is_ahead(once, now):
        raise Unclear(_passed(once))
    return once


def parse_repeat(text: str, start: datetime) -> tuple[datetime, str]:
    """Return the first time at or after `start`, and the RRULE, of a repeat in words."""
    fields = fields_of(text)
    if not repeats(fields):
        fields = fields_of(f"every {text}")
    if not fields.keys() & NAMES_A_CLOCK and fields.get("unit") not in words.SECONDS_IN:
        fields |= {"hour": f"{start:%H}", "minute": f"{start:%M}", "iso": "exact"}
    fields.pop("zone", None)
    if not any(name.startswith("start_") for name in fields):
        fields |= {f"start_{name}": str(getattr(start, name)) for name in ("year", "month", "day")}
    found = _only(fields, start - timedelta(seconds=1), text)
    if not isinstance(found, Recurring) or len(found.rrules) > 1:
        raise CannotTell
    return found.start.replace(tzinfo=start.tzinfo), str(found.rrules[0])


def parse_reminder(text: str, now: datetime) -> Reading:
    """Split the argument of `/remind` into its time and its subject, which stays as typed.

    The time stands before the subject, after it, or around it. Raises ScheduleError.
    """
    _check_length(text)
    text = _LEAD_IN.sub("", text.strip(), count=1)
    iso = _ISO_MOMENT.match(text)
    iso_split = iso and "T" in iso[0].upper() and (iso[0], text[iso.end() :])
    if (split := notation.split(text) or iso_split) and (written := _written(split[0], now)):
        return Reading(written, _needed(_tidied(split[1])))
    sentence = _sentence(text)
    unread: list[range] = []
    for before, after in _splits(sentence):
        left = _unread(sentence, before, after, now)
        if not left:
            return _reading(text, sentence, before + after, now)
        unread = unread or left
    if not any(_splits(sentence)) and _BARE_COUNTDOWN.match(sentence.text):
        with suppress(Unclear):
            return parse_reminder(f"in {text}", now)
    tokens = sentence.tokens
    shown = text[tokens[unread[0][0]].start : tokens[unread[0][-1]].end] if unread else text
    raise NotUnderstood(_not_understood(shown), _likely(text, sentence, now), _tidied(text))


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        limit = number(MAX_LENGTH)
        raise ScheduleError(
            _("That is too long. Keep it within {limit} characters.").format(limit=limit)
        )


def _sentence(text: str) -> Sentence:
    _check_length(text)
    return Sentence(tokens_of(text))


def _written(text: str, now: datetime, usual: datetime | None = None) -> Schedule | None:
    """Return the schedule if `text` is ISO 8601, cron or an RRULE."""
    _check_length(text)
    if not _ISO_MOMENT.fullmatch(text.strip()):
        return notation.read(text, now, usual=usual)
    assert now.tzinfo is not None
    try:
        at = datetime.fromisoformat(text.strip().upper())
        once = Once(at.astimezone(now.tzinfo) if at.tzinfo else wall_time(at, now.tzinfo))
    except (ValueError, OverflowError):
        raise no_such_time() from None
    if not _is_ahead(once, now):
        raise Unclear(_passed(once))
    return once


def _only(
    fields: Fields, now: datetime, typed: str, subject: str = "", *, timetable: bool = False
) -> Schedule:
    """Return the one meaning of `fields`, which lies ahead. Raises Unclear if there is none."""
    found = meanings(fields, now, timetable=timetable)
    ahead = [Reading(each, subject) for each in found if _is_ahead(each, now)]
    if len(found) == len(ahead) == 1:
        return found[0]
    if passed := [it for it in found if isinstance(it, Once) and not _is_ahead(it, now)]:
        if not (ahead or "ahead" in fields):
            ahead = [Reading(each, subject) for each in _ahead(fields, now + DAY, now)]
        raise Unclear(_passed(passed[0]), ahead, subject)
    text = _("“{text}” can be read in more than one way.")
    raise Unclear(text.format(text=literal(typed[:80])), ahead)


def _is_ahead(schedule: Schedule, now: datetime) -> bool:
    return not isinstance(schedule, Once) or is_after(schedule.at, now)


def _ahead(fields: Fields, said: datetime, now: datetime) -> list[Schedule]:
    try:
        return [each for each in meanings(fields, said) if _is_ahead(each, now)]
    except ScheduleError:
        return []


def _splits(sentence: Sentence) -> Iterator[tuple[Phrase, Phrase]]:
    """Yield the times before and after the subject, the likeliest choice first."""
    tokens = sentence.tokens
    # "Bis Freitag Bericht" is due on that day, unless it ends a series.
    is_due = tokens and tokens[0].typed == "bis" and not sentence.phrase_at(0).repeats
    start = int(bool(is_due or (tokens and tokens[0].text == "for")))
    before = sentence.phrase_at(start)
    if before and _is_whole(tokens, len(before) + start):
        before += Phrase(frozenset(range(start)))
        yield before, _closing(sentence, before)
        if (inner := _before_verb(sentence, before)) and inner.answers <= {"clock", "daypart"}:
            yield before, inner
    # The "weekly" of "weekly report tomorrow" is no part of the time.
    if before.fields.keys() <= {"rhythm"} and (after := _closing(sentence, Phrase())):
        yield Phrase(), after
    elif not before and (inner := _before_verb(sentence, before)):
        yield Phrase(), inner


def _is_whole(tokens: Sequence[Token], at: int) -> bool:
    """True unless a cut before this token would part a typed word."""
    return not 0 < at < len(tokens) or tokens[at].start != tokens[at - 1].start


def _closing(sentence: Sentence, before: Phrase, end: int | None = None) -> Phrase:
    """Return the time that ends the sentence, unless it is part of the subject."""
    tokens = sentence.tokens
    end = end or len(tokens) - (bool(tokens) and tokens[-1].typed in ("please", "bitte"))
    for start in range(max(len(before), end - 40), end):
        after = sentence.phrase_at(start)
        if start + len(after) != end or not after or not _is_whole(tokens, start):
            continue
        if tokens[start - 1].text in _OWNERS and start > len(before):
            continue
        if tokens[start].text in _OWNERS and not before.repeats and not after.repeats:
            continue
        # "On Friday plan the trip next week" is asked about, as is a bound without a series.
        is_second_day = "day" in before.answers and bool(after.answers & {"period", "year"})
        is_second_day = is_second_day or ("spans" in before.fields and "day" in after.answers)
        return after if before.fits(after) and not is_second_day else Phrase()
    return Phrase()


def _before_verb(sentence: Sentence, before: Phrase) -> Phrase:
    """Return the time in "Oma morgen um 5 anrufen", where German puts the verb last."""
    tokens = sentence.tokens
    ends_in_verb = len(tokens) > 2 and re.fullmatch(r"\w{2,}(?:en|ern|eln)\.?", tokens[-1].typed)
    is_verb = ends_in_verb and tokens[-1].text in words.NOUNS
    return _closing(sentence, before, len(tokens) - 1) if is_verb else Phrase()


def _unread(sentence: Sentence, before: Phrase, after: Phrase, now: datetime) -> list[range]:
    """Return the places in the subject that could change the time."""
    tokens, phrase = sentence.tokens, before + after
    subject = range(len(before), min(after.tokens, default=len(tokens)))
    left = leftovers.unread(tokens, subject, before, after)
    last = len(before) - 1
    ends_in_rhythm = before and tokens[last].text in words.RHYTHMS and "day" in phrase.answers
    if ends_in_rhythm and subject and tokens[subject.start].text in words.NOUNS:
        left.append(range(last, last + 1))  # "Friday at 9 weekly report".
    return [places for places in left if not _changes_nothing(sentence, phrase, places, now)]


def _changes_nothing(sentence: Sentence, phrase: Phrase, places: range, now: datetime) -> bool:
    """True for "at 7 morning run": read or not, the word leaves the time as it is."""
    guesses = (it for it in sentence.guesses_at(places.start) if it.tokens == {*places})
    guess = next((it for it in guesses if it.answers <= {"daypart", "zone"}), None)
    if not (guess and phrase.fits(guess)):
        return False
    return _ahead((phrase + guess).fields, now, now) == _ahead(phrase.fields, now, now)


def _reading(text: str, sentence: Sentence, phrase: Phrase, now: datetime) -> Reading:
    subject = _subject(text, sentence.tokens, phrase)
    tokens = (sentence.tokens[at] for at in sorted(phrase.tokens))
    typed = " ".join(
        text[start:end] for start, end in dict.fromkeys((it.start, it.end) for it in tokens)
    )
    try:
        return Reading(_only(phrase.fields, now, typed, _needed(subject)), subject)
    except CannotTell:
        raise NotUnderstood(
            _not_understood(typed), _likely(text, sentence, now), _tidied(text)
        ) from None


def _subject(text: str, tokens: Sequence[Token], phrase: Phrase) -> str:
    pieces, position = [], 0
    for at in sorted(phrase.tokens):
        pieces.append(text[position : tokens[at].start].strip())
        position = tokens[at].end
    rest = text[position:].strip()
    is_polite = pieces and any(pieces) and rest.lower().rstrip(".!") in ("please", "bitte")
    return _tidied(" ".join(filter(None, [*pieces, "" if is_polite else rest])))


def _tidied(subject: str) -> str:
    return _SUBJECT_LEAD_IN.sub("", subject.strip(), count=1).rstrip(" ,;:-–—")


def _needed(subject: str) -> str:
    if not subject:
        raise ScheduleError(_("What should I remind you of? Add it, as in “in 20 minutes tea”."))
    return subject


def _likely(text: str, sentence: Sentence, now: datetime) -> Iterator[Reading]:
    """Yield what the parts and guesses anywhere in the sentence add up to, the fullest first."""
    places = range(len(sentence.tokens))
    parts = [*islice((it for at in places for it in sentence.parts_at(at)), 2 * _MOST_PARTS)]
    guesses = islice((it for at in places for it in sentence.guesses_at(at)), _MOST_PARTS)
    pool = sorted([*parts, *guesses], key=len, reverse=True)
    widest = [it for it in pool if not any(it.tokens < other.tokens for other in pool)]
    phrases = [_filled(seed, pool) for seed in widest]
    phrases.sort(key=len, reverse=True)
    phrases[2:2] = (before + after for before, after in _splits(sentence))
    plain = [it for it in pool if "rhythm" not in it.fields]
    phrases += (_filled(seed, plain) for seed in plain[:1])
    for phrase in phrases:
        leads = {at - 1 for at in phrase.tokens if at and sentence.tokens[at - 1].text in _DANGLING}
        if subject := _subject(text, sentence.tokens, phrase + Phrase(frozenset(leads))):
            yield from (Reading(each, subject) for each in _ahead(phrase.fields, now, now))


def _filled(phrase: Phrase, pool: list[Phrase]) -> Phrase:
    for part in pool:
        if phrase.fits(part):
            phrase += part
    return phrase


def _passed(once: Once) -> str:
    return _("{moment} has already passed.").format(moment=moment(once.at))


def _not_understood(text: str) -> str:
    return _("I could not make out the time in “{text}”.").format(text=literal(text.strip()[:80]))
