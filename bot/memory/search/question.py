"""What a question asks for, and which passages have its words or its time."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from sqlalchemy import Text, bindparam, cast, func, select

from bot.memory.search import full_text, periods
from bot.memory.search.full_text import Shelf
from bot.readers import words
from config.core import Tx
from config.tables.search import passages
from config.text import storable

TOLD_WITHIN = timedelta(days=7)
"""What happened on one day is often told on a later one."""

_ENDS = 1000
_MOST_WORDS = 40
_NEWEST = 2000
_FIRST_ID, _LAST_ID = (select(end(passages.c.id)).scalar_subquery() for end in (func.min, func.max))
_IDS = select(_FIRST_ID, _LAST_ID)  # Near enough for a size, and quicker than counting.
_DURING = (
    select(passages.c.id, passages.c.stream.is_(None).label("is_entry"))
    .where(passages.c.at >= bindparam("start"), passages.c.at < bindparam("end"))
    .order_by(passages.c.at)
    .limit(_NEWEST)
    .subquery()
)
_DURING_BY_SHELF = select(
    _DURING.c.is_entry, func.aggregate_strings(cast(_DURING.c.id, Text), ",")
).group_by(_DURING.c.is_entry)


@dataclass(frozen=True, eq=False)
class Word:
    terms: frozenset[str]
    """As they stand in `passages`, on either shelf."""
    weight: float
    is_rare: bool
    holders: dict[Shelf, list[int]]


@dataclass(frozen=True)
class Question:
    text: str
    words: Sequence[Word]
    period: tuple[datetime, datetime] | None
    of_period: dict[Shelf, list[int]]


def ends(text: str, length: int = _ENDS) -> str:
    """Cut a long text to its start and end, where whoever pasted it says what they want."""
    return storable(text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}")


def read(tx: Tx, text: str, *, exhaustive: bool, asked_at: datetime | None = None) -> Question:
    """Unless `exhaustive`, only the newest holders of a common word are looked up."""
    text = ends(text)
    asked = list(words.asked(text).values())
    del asked[_MOST_WORDS // 2 : max(0, len(asked) - _MOST_WORDS // 2)]
    [(first, last)] = tx.rows(_IDS)
    ids = range(first or 0, (last or 0) + 1)
    most = len(ids) if exhaustive else _NEWEST
    period, of_period = None, {}
    if days := periods.named_in(text, tx.local(asked_at).date()):
        start, end = (datetime.combine(day, time(), tx.settings.timezone) for day in days)
        period = start, end
        for is_entry, found in tx.rows(_DURING_BY_SHELF, start=start, end=end + TOLD_WITHIN):
            shelf = Shelf.ENTRIES if is_entry else Shelf.MESSAGES
            of_period[shelf] = list(map(int, found.split(",")))
    groups = [shelf.label(forms) for forms in asked for shelf in Shelf]
    holders = iter(full_text.passages_with(tx, groups, most))
    known = [_word(forms, {shelf: next(holders) for shelf in Shelf}, ids, most) for forms in asked]
    return Question(text, known, period, of_period)


def shortlist(
    question: Question, shelf: Shelf, count: int, among: Collection[int] | None
) -> list[int]:
    """Return the passages with the weightiest of its words. Its period counts as one more."""
    weights: dict[int, float] = defaultdict(float)
    for word in question.words:
        holders = word.holders[shelf]
        for passage in holders if among is None else set(among).intersection(holders):
            weights[passage] += word.weight
    if question.period and among is None:
        bonus = max((word.weight for word in question.words), default=0) / 2 or 1
        for passage in question.of_period.get(shelf, ()):
            weights[passage] += bonus
    return heapq.nlargest(count, weights, key=weights.__getitem__)


def _word(forms: Sequence[str], holders: dict[Shelf, list[int]], ids: range, most: int) -> Word:
    size = len(ids)
    count = sum(  # Where they were cut off, it is taken to be as common among the older ones.
        len(found) if len(found) < most else most * size / max(1, ids.stop - found[-1])
        for found in holders.values()
    )
    return Word(
        frozenset(term for shelf in Shelf for term in shelf.label(forms)),
        math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5)) if count else 0,
        count <= max(5, size / 100),
        holders,
    )
