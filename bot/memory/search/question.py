"""What a question asks for, and which passages have its words or its time."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from sqlalchemy import bindparam, func, select

from bot.memory.search import full_text, periods, words
from bot.memory.search.full_text import Shelf
from config.core import Tx
from config.tables.search import passages
from config.text import storable

TOLD_WITHIN = timedelta(days=7)
"""What happened on one day is often told on a later one."""

_ENDS = 1000
_MOST_WORDS = 40
_NEWEST = 5000
_FIRST_ID, _LAST_ID = (select(end(passages.c.id)).scalar_subquery() for end in (func.min, func.max))
_SIZE = select(_LAST_ID - _FIRST_ID + 1)  # Near enough, and unlike counting it takes no time.
_DURING = (
    select(passages.c.id, passages.c.stream.is_(None))
    .where(passages.c.at >= bindparam("start"), passages.c.at < bindparam("end"))
    .order_by(passages.c.at)
    .limit(_NEWEST)
)


@dataclass(frozen=True)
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


def ends(text: str, length: int = _ENDS) -> str:
    """Whoever pastes a long text says before or after it what they want."""
    return storable(text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}")


def read(tx: Tx, text: str) -> Question:
    text = ends(text)
    asked = list(words.asked(text).values())
    del asked[_MOST_WORDS // 2 : max(0, len(asked) - _MOST_WORDS // 2)]
    size = tx.value(_SIZE) or 0
    period = None
    if days := periods.named_in(text, tx.local().date()):
        start, end = (datetime.combine(day, time(), tx.settings.timezone) for day in days)
        period = start, end
    return Question(text, [_word(tx, forms, size) for forms in asked], period)


def shortlist(
    tx: Tx, question: Question, shelf: Shelf, count: int, among: Collection[int] | None
) -> list[int]:
    """The passages with the weightiest of its words. Its period counts as one more."""
    weights: dict[int, float] = defaultdict(float)
    for word in question.words:
        holders = word.holders[shelf]
        for passage in holders[-_NEWEST:] if among is None else set(among).intersection(holders):
            weights[passage] += word.weight
    if question.period and among is None:
        start, end = question.period
        bonus = max((word.weight for word in question.words), default=1) / 2
        for passage, is_entry in tx.rows(_DURING, start=start, end=end + TOLD_WITHIN):
            if is_entry == (shelf is Shelf.ENTRIES):
                weights[passage] += bonus
    best = heapq.nlargest(count, zip(weights.values(), weights, strict=True))
    return [passage for _weight, passage in best]


def _word(tx: Tx, forms: Sequence[str], size: int) -> Word:
    holders = {shelf: full_text.holders(tx, shelf, forms) for shelf in Shelf}
    count = sum(map(len, holders.values()))
    return Word(
        frozenset(term for shelf in Shelf for term in shelf.label(forms)),
        math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5)) if count else 0,
        count <= max(5, size / 100),
        holders,
    )
