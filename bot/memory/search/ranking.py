"""Scoring passages by words, meaning, speaker, time and the messages around them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, select

from bot.memory.search.question import TOLD_WITHIN, Question, Word
from bot.readers import words
from config.core import Tx
from config.tables.search import passages

# The best match by words scores 1, and so does the best by meaning. These are added.
_NAMED_SPEAKER = 0.6
_IN_PERIOD = 1.0
_RECENT = 0.02
_SUBSTANCE = 0.4
_DATED = 0.3
# Shares of a neighbour's score.
_FROM_QUESTION = 0.5
_FROM_NEIGHBOUR = 0.3

_REACH = (-2, -1, 1, 2)
_SAME_SITTING = timedelta(hours=1)
_MONTH = timedelta(days=30)
_USUAL_LENGTH = 200
_ASKS_WHEN = re.compile(r"\W*(when|wann|how long|seit wann|wie lange)\b", re.IGNORECASE)
_SAYS_WHEN = re.compile(
    r"\b(yesterday|today|tomorrow|tonight|ago|last|next|since|recently|(week|month|year)s?|weekend"
    r"|gestern|heute|morgen|seit|neulich|letzte\w?|nächste\w?|wochen?|monat\w*|jahr\w*|\d{4})\b",
    re.IGNORECASE,
)


class Passage(NamedTuple):
    id: int
    ref: str
    at: datetime
    speaker: str
    outside: bool
    stream: str | None
    position: int
    imported_id: str | None
    text: str
    terms: str


@dataclass(frozen=True)
class Likeness:
    above_usual: float
    """0 for a passage as like the question as any other, 1 for the same meaning."""
    close: bool


_ROWS = select(*(passages.columns[name] for name in Passage._fields))
_BY_ID = _ROWS.where(passages.c.id.in_(bindparam("ids", expanding=True)))
_BY_PLACE = _ROWS.where(
    passages.c.stream == bindparam("stream"),
    passages.c.position.in_(bindparam("positions", expanding=True)),
)


def load(tx: Tx, ids: Collection[int]) -> list[Passage]:
    return list(map(Passage._make, tx.rows(_BY_ID, ids=list(ids)))) if ids else []


def around(tx: Tx, found: Sequence[Passage]) -> list[Passage]:
    places: dict[str, set[int]] = {}
    for passage in found:
        if passage.stream:
            places.setdefault(passage.stream, set()).update(passage.position + n for n in _REACH)
    return [
        Passage._make(row)
        for stream, positions in places.items()
        for row in tx.rows(_BY_PLACE, stream=stream, positions=list(positions))
    ]


class Ranking:
    def __init__(self, question: Question, now: datetime) -> None:
        self.found: dict[int, Passage] = {}
        self._question, self._now = question, now
        self._asks_when = bool(_ASKS_WHEN.match(question.text))
        self._word_of = {term: word for word in question.words for term in word.terms}
        self._shared: dict[int, set[Word]] = {}
        self._likeness: dict[int, Likeness] = {}
        self._by_words: dict[int, float] = {}
        self._timely: dict[int, float] = {}
        self._merit: dict[int, float] = {}
        self._places: dict[tuple[str | None, int], Passage] = {}

    def add(self, more: Iterable[Passage], likeness: Mapping[int, Likeness]) -> None:
        self._likeness.update(likeness)
        for passage in more:
            key = passage.id
            self.found[key] = passage
            self._places[passage.stream, passage.position] = passage
            terms = self._word_of.keys() & passage.terms.split()
            self._shared[key] = shared = {self._word_of[term] for term in terms}
            # BM25 with each word counted once: in texts this short, saying it again means little.
            length = len(passage.text) / _USUAL_LENGTH
            self._by_words[key] = sum(word.weight for word in shared) / (1 + 0.1 * length)
            self._timely[key] = _IN_PERIOD * _timeliness(self._question, passage.at)
            self._merit[key] = (
                _SUBSTANCE * (min(1, length) if passage.stream else 1)
                + _DATED * bool(self._asks_when and _SAYS_WHEN.search(passage.text))
                + _RECENT / (1 + abs(self._now - passage.at) / _MONTH)
            )

    def best(self) -> list[tuple[Passage, float]]:
        """Return the passages that have anything to do with the question, with their scores."""
        by_meaning = _scaled({key: like.above_usual for key, like in self._likeness.items()})
        own = {key: by + by_meaning.get(key, 0) for key, by in _scaled(self._by_words).items()}
        named = _named_speaker(self._question, self.found.values())
        total = []
        for key, passage in self.found.items():
            score = own[key] + self._timely[key]
            if passage.stream:
                score += self._context(passage, own)
            else:  # An entry is complete in itself, and must not lose for having no neighbours.
                score *= 1 + 2 * _FROM_NEIGHBOUR
            if score:
                score += self._merit[key] + _NAMED_SPEAKER * (passage.speaker == named)
                total.append((score, key))
        return [(self.found[key], score) for score, key in sorted(total, reverse=True)]

    def is_close(self, passage: Passage) -> bool:
        """Half of the words will do. So will one rare word for an entry, or three for a message."""
        shared, like = self._shared[passage.id], self._likeness.get(passage.id)
        return (
            2 * len(shared) >= max(1, len(self._question.words))
            or sum(word.is_rare for word in shared) >= (3 if passage.stream else 1)
            or bool(like and like.close)
        )

    def _context(self, passage: Passage, own: Mapping[int, float]) -> float:
        """An answer seldom repeats the words of the question before it."""
        before, after = [0.0], [0.0]
        for step in _REACH:
            other = self._places.get((passage.stream, passage.position + step))
            if other and abs(other.at - passage.at) <= _SAME_SITTING:
                share = _FROM_QUESTION if step == -1 and "?" in other.text else _FROM_NEIGHBOUR
                (before if step < 0 else after).append(share * own[other.id])
        return max(before) + max(after)


def _scaled(values: dict[int, float]) -> dict[int, float]:
    best = max(values.values(), default=0) or 1
    return {key: value / best for key, value in values.items()}


def _timeliness(question: Question, at: datetime) -> float:
    if not question.period or at < question.period[0]:
        return 0
    end = question.period[1]
    return 1 if at < end else 0.5 if at < end + TOLD_WITHIN else 0


def _named_speaker(question: Question, found: Iterable[Passage]) -> str | None:
    """Return the speaker if just one is named. In the chat, "Ivy" is only a form of address."""
    said = set(words.split(question.text))
    speakers = {passage.speaker for passage in found if passage.imported_id is not None}
    named = [speaker for speaker in speakers if said.intersection(words.split(speaker))]
    return named[0] if len(named) == 1 else None
