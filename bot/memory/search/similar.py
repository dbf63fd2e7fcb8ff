"""The entries that are about the same thing as a given one. It calls no model."""

import math
from collections.abc import Collection

from sqlalchemy import select

from bot.memory.search import full_text, periods
from bot.memory.search.full_text import Shelf
from bot.readers import words
from config.core import Core, Tx
from config.tables.search import PassageRow, vectors

# benchmarks/contradictions.py measures what these let through.
_LEAST_BY_WORDS = 0.2
_LEAST_WITH_MEANING = 0.52
_WEIGHT_OF_WORDS = 0.5
_SHARE_OF_BEST = 0.8

_SHORTLIST = 20
_NO_SUBJECT = frozenset(
    words.split(
        """owner user always never now like likes prefer prefers want wants use uses called
        besitzer nutzer immer nie jetzt kein keine mag heißt kommt geht uhr"""
    )
)


def among(core: Core, tx: Tx, passage: PassageRow, others: Collection[int]) -> list[int]:
    """Return the ids of those passages in `others` that resemble this one, the best first."""
    scores, least = _by_words(tx, passage.text, others), _LEAST_BY_WORDS
    if by_meaning := _by_meaning(core, tx, passage, others, scores):
        scores = {n: it + _WEIGHT_OF_WORDS * scores.get(n, 0) for n, it in by_meaning.items()}
        least = _LEAST_WITH_MEANING
    least = max(least, _SHARE_OF_BEST * max(scores.values(), default=0))
    return sorted((n for n in scores if scores[n] >= least), key=lambda n: -scores[n])


def _by_words(tx: Tx, text: str, others: Collection[int]) -> dict[int, float]:
    """Return the share of the text's words that each passage has, weighted by their rarity."""
    shared: dict[int, float] = {}
    total = 0.0
    for word, forms in words.asked(text).items():
        # Two entries on one subject differ in such values, and unrelated ones share them.
        if word.isdecimal() or periods.is_time_word(word) or word in _NO_SUBJECT:
            continue
        [found] = full_text.passages_with(tx, [Shelf.ENTRIES.label(forms)], 2**30)
        holders = [n for n in found if n in others]
        if len(holders) <= max(4, len(others) / 20):  # Not the owner's name, say.
            total += (weight := math.log(1 + (len(others) + 1) / (len(holders) + 1)))
            shared |= {n: shared.get(n, 0) + weight for n in holders}
    return {n: weight / total for n, weight in shared.items()}


def _by_meaning(
    core: Core, tx: Tx, passage: PassageRow, others: Collection[int], by_words: Collection[int]
) -> dict[int, float]:
    """Return how alike the nearest and `by_words` are to it; nothing if it has no vector."""
    if not (endpoint := tx.settings.embedder()):
        return {}
    stored = select(vectors).filter_by(passage_id=passage.id, model=endpoint.model)
    if not (row := tx.first(stored)):
        return {}
    from bot.memory.search import nearest  # It imports numpy.

    meaning = nearest.Meaning(core, endpoint.model, nearest.unpacked(row))
    ids = {*meaning.shortlist(Shelf.ENTRIES, _SHORTLIST, list(others)), *by_words}
    return {n: likeness.above_usual for n, likeness in meaning.likeness(tx, ids).items()}
