"""Times as people type them, in English or German, whatever the configured language.

A time that is only partly understood raises ScheduleError: asking beats a wrong reminder.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime

from bot.agenda import time_words as words
from bot.agenda.schedule import Schedule, ScheduleError, wall_time
from bot.agenda.time_meaning import meaning, no_such_time, still_ahead
from config.i18n import _, number
from guard.text import literal

MAX_LENGTH = 2000
_MAX_PHRASE_WORDS = 24
_ISO_MOMENT = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d[\d:.,]*(?:Z|[+-][\d:]+)?")
# "tomorrow 15 dentist": an hour, or part of the subject?
_BARE_CLOCK = re.compile(r"^(?:[01]?\d|2[0-4])(?:h|h?[0-5]\d)?\b")


@dataclass(frozen=True)
class Phrase:
    length: int = 0  # In words.
    answers: frozenset[str] = frozenset()
    fields: dict[str, str] = field(default_factory=dict)

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(
            self.length + other.length, self.answers | other.answers, self.fields | other.fields
        )

    def fits(self, other: "Phrase") -> bool:
        return not (self.answers & other.answers or self.fields.keys() & other.fields.keys())

    @property
    def names_time_of_day(self) -> bool:
        return bool(self.fields.keys() & {"hour", "daypart", "spans", "count"})

    @property
    def is_countdown(self) -> bool:
        spans = words.SPAN.findall(self.fields.get("spans", ""))
        return any(words.UNITS[unit] <= words.HOUR for _amount, unit in spans)


def leading_phrase(text: str) -> Phrase:
    """The parts of the time that `text` begins with, if any. Raises ScheduleError."""
    return _read(_plain_words(text))


def parse_schedule(text: str, now: datetime) -> Schedule:
    """Read a text that is nothing but a time: ISO 8601 or a phrase. `now` is in the owner's zone.

    Raises ScheduleError.
    """
    plain = _plain_words(text)
    if _ISO_MOMENT.fullmatch(iso := text.strip().upper()):
        return still_ahead(_from_iso(iso, now), now)
    phrase = _read(plain)
    if not plain or phrase.length < len(plain):
        raise _not_understood(text)
    return meaning(phrase.fields, now)


def parse_move(text: str, now: datetime, due: datetime) -> Schedule:
    """As `parse_schedule`, but a day alone keeps the time of `due`, and a time alone its day."""
    text = f"at {text}" if text.isdecimal() else text
    phrase = leading_phrase(text)
    if phrase.length == len(text.split()) > 0:
        if "day" in phrase.answers and not phrase.names_time_of_day:
            text = f"{text} {due:%H:%M}"
        elif phrase.answers <= {"clock", "daypart"} and due.date() > now.date():
            text = f"{due:%d.%m.%Y} {text}"
    return parse_schedule(text, now)


def parse_reminder(text: str, now: datetime) -> tuple[Schedule, str]:
    """Split the argument of `/remind` into its time and its subject, which stays as typed.

    The time stands before the subject, after it, or around it. Raises ScheduleError.
    """
    plain = _plain_words(text)
    typed = list(re.finditer(r"\S+", text))
    start = _count_matched(words.LEAD_IN, plain)
    before = _read(plain[start:])
    start += before.length
    if before.length and typed[start - 1][0][-1] not in ",:":
        _refuse_leftover_after(plain[start - 1], plain[start:])
    start += _count_matched(words.SUBJECT_LEAD_IN, plain[start:])
    after = _closing_phrase(plain[start:], before)
    end = len(plain) - after.length
    phrase = before + after
    if not phrase.length:
        if words.BARE_COUNTDOWN.match(" ".join(plain)):
            return parse_reminder(f"in {text}", now)
        raise _not_understood(text)
    _refuse_leftover_in(" ".join(plain[start:end]), phrase, ends_at_time=after.length > 0)
    schedule = meaning(phrase.fields, now)
    subject = text[typed[start].start() : typed[end - 1].end()] if start < end else ""
    if not (subject := subject.rstrip(" ,;:-–—")):
        raise ScheduleError(_("What should I remind you of? Add it, as in “in 20 minutes tea”."))
    return schedule, subject


def _plain_words(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise ScheduleError(
            _("That is too long. Keep it within {limit} characters.").format(
                limit=number(MAX_LENGTH)
            )
        )
    typed = text.lower().replace("’", "'").split()
    return [words.respelled(word.rstrip(",;:!?") or "-") for word in typed]


def _from_iso(text: str, now: datetime) -> datetime:
    assert now.tzinfo is not None
    try:
        at = datetime.fromisoformat(text)
        return at.astimezone(now.tzinfo) if at.tzinfo else wall_time(at, now.tzinfo)
    except (ValueError, OverflowError):
        raise no_such_time() from None


def _count_matched(pattern: re.Pattern[str], plain: list[str]) -> int:
    match = pattern.match(" ".join(plain))
    return len(match[0].split()) if match else 0


def _read(plain: list[str], start: int = 0) -> Phrase:
    """The longest time phrase that begins at word `start`; it may be empty."""
    text = " ".join(plain[: start + _MAX_PHRASE_WORDS])
    phrase = Phrase()
    while True:
        position = sum(len(word) + 1 for word in plain[: start + phrase.length])
        parts = [
            Phrase(len(match[0].split()), part.answers, _named_groups(match))
            for part in words.PARTS
            if (match := part.pattern.match(text, position))
        ]
        longest = max(parts, key=lambda part: part.length, default=None)
        if longest is None or not phrase.fits(longest):
            return phrase
        phrase += longest


def _named_groups(match: re.Match[str]) -> dict[str, str]:
    return {name: value for name, value in match.groupdict().items() if value}


def _closing_phrase(plain: list[str], before: Phrase) -> Phrase:
    """The time that ends `plain`, unless it is part of the subject."""
    for start in range(max(0, len(plain) - _MAX_PHRASE_WORDS), len(plain)):
        after = _read(plain, start)
        if start + after.length < len(plain):
            continue
        if start and words.OWNED_BY_SUBJECT.fullmatch(plain[start - 1]):
            return Phrase()
        if before.fits(after) and not before.is_countdown:
            return after
        if before.names_time_of_day or not after.names_time_of_day:
            return Phrase()  # "Tomorrow at 9 prepare the talk on Friday".
        raise _not_understood(" ".join(plain[start:]))
    return Phrase()


def _refuse_leftover_after(last_time_word: str, rest: list[str]) -> None:
    leftover = words.LEFT_AFTER_TIME.match(" ".join(rest))
    leftover = leftover or words.LOOSE_MINUTES.fullmatch(" ".join([last_time_word, *rest[:1]]))
    if leftover:
        raise _not_understood(leftover[0])


def _refuse_leftover_in(subject: str, phrase: Phrase, *, ends_at_time: bool) -> None:
    suspects = [words.LEFT_BEFORE_TIME] if ends_at_time else []
    if not phrase.names_time_of_day:
        suspects.append(words.STRANDED_CLOCK)
        if not ends_at_time:
            suspects.append(_BARE_CLOCK)
    if not phrase.answers & {"day", "repeat"}:
        suspects.append(words.STRANDED_DAY)
    if ends_at_time or "repeat" not in phrase.answers:
        suspects.append(words.STRANDED_REPEAT)
    for suspect in suspects:
        if leftover := suspect.search(subject):
            raise _not_understood(leftover[0])


def _not_understood(text: str) -> ScheduleError:
    return ScheduleError(
        _(
            "I could not make out the time in “{text}”. Put the whole time first, as in "
            "“tomorrow at 17:00”, “in 20 minutes” or “every Monday at 9”."
        ).format(text=literal(text[:80]))
    )
