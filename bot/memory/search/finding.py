"""Asking the index."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import select

from bot.agent.runs import Run
from bot.memory.search import meaning as meanings
from bot.memory.search import question as questions
from bot.memory.search import ranking
from bot.memory.search.full_text import Shelf
from bot.memory.search.question import Question
from bot.memory.search.ranking import Passage, Ranking
from bot.readers import words
from config.core import Core, Tx
from config.refs import parse_ref
from config.tables.search import passages
from guard import secrets

if TYPE_CHECKING:
    from bot.memory.search.nearest import Meaning

MOST_HITS = 1000

_EMBEDDED_ENDS = 250
_CANDIDATES_PER_HIT = 3
_FEWEST_CANDIDATES = 20


@dataclass(frozen=True)
class Hit:
    ref: str
    """`memory:N`, `message:N` or, for an imported message, `passage:N`."""
    at: datetime
    speaker: str
    text: str
    outside: bool
    imported_id: str | None
    score: float
    close: bool
    """It fits well enough to be offered unasked."""


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 10
    apart: bool = False
    """Up to `limit` entries and as many messages, so that neither crowds out the other."""
    field: str | None = None
    """Only the entries of this field, and no messages."""
    before_message: int | None = None
    """Leave out this message of the conversation and all later ones."""
    asked_at: datetime | None = None
    """What "yesterday" counts from, if not from now."""


def by_words(tx: Tx, query: Query) -> list[Hit]:
    return _search(tx, query, _read(tx, query), None)


async def find(core: Core, query: Query, run: Run | None = None) -> list[Hit]:
    """Search by words and, if an embedding model answers in time, by meaning. Best first."""
    text = questions.ends(secrets.redact(questions.ends(query.text), core.settings), _EMBEDDED_ENDS)
    if not words.asked(text):
        with core.read() as tx:
            return by_words(tx, query)

    async def keywords() -> Question:  # Looked up while the model works out the vector.
        with core.read() as tx:
            return _read(tx, query)

    meaning, question = await asyncio.gather(meanings.of_question(core, text, run), keywords())
    with core.read() as tx:
        return _search(tx, query, question, meaning)


def shortfall(tx: Tx) -> str:
    """Return why search runs on keywords alone, and the fix. Empty if it does not."""
    return meanings.shortfall(tx)


def _read(tx: Tx, query: Query) -> Question:
    return questions.read(
        tx, query.text, exhaustive=query.field is not None, asked_at=query.asked_at
    )


def _search(tx: Tx, query: Query, question: Question, meaning: "Meaning | None") -> list[Hit]:
    limit = max(0, min(query.limit, MOST_HITS))
    depth = max(_FEWEST_CANDIDATES, _CANDIDATES_PER_HIT * limit)
    among = None
    if query.field is not None:
        among = {row.id for row in tx.rows(select(passages.c.id).filter_by(field=query.field))}
    ids: set[int] = set()
    for shelf in Shelf if among is None else [Shelf.ENTRIES]:
        ids.update(questions.shortlist(question, shelf, depth, among))
        if meaning:
            ids.update(meaning.shortlist(shelf, depth, among))

    candidates = Ranking(question, tx.now)

    def consider(more: list[Passage]) -> None:
        new = {p.id: p for p in more if p.id not in candidates.found and _is_wanted(query, p)}
        candidates.add(new.values(), meaning.likeness(tx, new) if meaning else {})

    consider(ranking.load(tx, ids))
    leading = [passage for passage, _score in candidates.best() if passage.stream]
    consider(ranking.around(tx, leading[: depth // 2]))

    hits = []
    room = {True: limit, False: limit}
    for passage, score in candidates.best():
        if room[group := query.apart and not passage.stream]:
            room[group] -= 1
            hits.append(_hit(passage, score, candidates.is_close(passage)))
    return hits


def _is_wanted(query: Query, passage: Passage) -> bool:
    kind, number = parse_ref(passage.ref)
    return kind != "message" or query.before_message is None or int(number) < query.before_message


def _hit(row: Passage, score: float, close: bool) -> Hit:
    return Hit(row.ref, row.at, row.speaker, row.text, row.outside, row.imported_id, score, close)
