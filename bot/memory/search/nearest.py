"""The passages nearest to a question. This imports numpy: go through `meaning`.

Memory holds one bit for each dimension, which is enough for a shortlist. What is returned is always
read from the database, so a passage that any process has removed is never among it.
"""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, func, select

from bot.memory.search.full_text import Shelf
from bot.memory.search.ranking import Likeness
from config.core import Core, Tx
from config.tables.search import VectorRow, vectors

Floats = NDArray[np.float32]

_AT_ONCE = 2000
_TYPICAL = 20  # So many passages show how alike a model finds texts that have nothing in common.
_CLOSE = 0.35
_NEWEST = select(func.max(vectors.c.id))
_COUNT = select(func.count()).select_from(vectors)
_AFTER = (
    select(vectors)
    .where(vectors.c.id > bindparam("after"), vectors.c.model == bindparam("model"))
    .where(func.length(vectors.c.vector) == bindparam("size"))
    .order_by(vectors.c.id)
    .limit(_AT_ONCE)
)
_OF = select(vectors.c.passage_id, vectors.c.vector).where(
    vectors.c.passage_id.in_(bindparam("ids", expanding=True)),
    vectors.c.model == bindparam("model"),
)


def packed(vector: Sequence[float]) -> bytes:
    return _unit(vector).astype("<f2").tobytes()


def unpacked(row: VectorRow) -> list[float]:
    return list(_matrix([row])[0].tolist())


@dataclass(frozen=True)
class Sketch:
    model: str
    centre: Floats
    sampled: int
    """How many vectors `centre` is the mean of."""
    up_to: int
    ids: NDArray[np.int64]
    of_entry: NDArray[np.bool_]
    bits: NDArray[np.uint64]
    """A column for each passage: on which side of `centre` it lies."""


_sketches: WeakKeyDictionary[Core, Sketch] = WeakKeyDictionary()
_updating = threading.Lock()


def sketch(core: Core, model: str, dimensions: int) -> Sketch:
    """Brought up to date, which at first takes a while: call it in a thread."""
    with _updating, core.read() as tx:
        known = _sketches.get(core)
        if known and (known.model, len(known.centre)) != (model, dimensions):
            known = None
        if known and len(known.ids) >= 2 * known.sampled and known.sampled < _AT_ONCE:
            known = None  # There is a better centre to be had.
        wanted = {"model": model, "size": 2 * dimensions}
        while rows := tx.rows(_AFTER, after=known.up_to if known else 0, **wanted):
            known = _extended(known or _empty(model, _matrix(rows).mean(axis=0), len(rows)), rows)
        if known and tx.value(_COUNT) < len(known.ids):  # The removed would crowd the shortlist.
            left = np.isin(known.ids, [row[0] for row in tx.rows(select(vectors.c.passage_id))])
            known = replace(
                known, ids=known.ids[left], of_entry=known.of_entry[left], bits=known.bits[:, left]
            )
        _sketches[core] = known = known or _empty(model, np.zeros(dimensions, np.float32), 0)
        return known


def warm_up(core: Core, model: str) -> None:
    with core.read() as tx:
        newest = tx.find(vectors, id=tx.value(_NEWEST))
    if newest and newest.model == model:
        sketch(core, model, len(newest.vector) // 2)


class Meaning:
    """A question's vector, held against the index."""

    def __init__(self, core: Core, model: str, vector: Sequence[float]) -> None:
        self._sketch = known = sketch(core, model, len(vector))
        self._vector = _unit(vector)
        self._usual = float(self._vector @ known.centre) if known.sampled >= _TYPICAL else 0
        differing = np.bitwise_count(known.bits ^ _bits(self._vector[None] - known.centre))
        self._distances = differing.sum(axis=0, dtype=np.uint16)

    def shortlist(self, shelf: Shelf, count: int, among: Collection[int] | None) -> list[int]:
        eligible = self._sketch.of_entry == (shelf is Shelf.ENTRIES)
        if among is not None:
            eligible &= np.isin(self._sketch.ids, list(among))
        ids = self._sketch.ids[eligible]
        if len(ids) > count:
            ids = ids[np.argpartition(self._distances[eligible], count)[:count]]
        return list(ids.tolist())

    def likeness(self, tx: Tx, ids: Collection[int]) -> dict[int, Likeness]:
        rows = tx.rows(_OF, ids=list(ids), model=self._sketch.model) if ids else []
        if not (rows := [row for row in rows if len(row.vector) == 2 * len(self._vector)]):
            return {}
        cosines = np.einsum("ij,j", _matrix(rows), self._vector)  # Unlike `@`, on one thread.
        above = (cosines - self._usual).clip(0) / max(1 - self._usual, 0.01)
        return {
            row.passage_id: Likeness(value, value >= _CLOSE)
            for row, value in zip(rows, above.tolist(), strict=True)
        }


def _empty(model: str, centre: Floats, sampled: int) -> Sketch:
    bits = _bits(centre[None])[:, :0]
    return Sketch(model, centre, sampled, 0, np.empty(0, np.int64), np.empty(0, np.bool_), bits)


def _extended(known: Sketch, rows: Sequence[VectorRow]) -> Sketch:
    return Sketch(
        known.model,
        known.centre,
        known.sampled,
        rows[-1].id,
        np.append(known.ids, [row.passage_id for row in rows]),
        np.append(known.of_entry, [row.of_entry for row in rows]),
        np.hstack([known.bits, _bits(_matrix(rows) - known.centre)]),
    )


def _unit(vector: Sequence[float]) -> Floats:
    values = np.nan_to_num(np.asarray(vector, np.float32))
    return values / np.float32(np.linalg.norm(values) or 1)


def _matrix(rows: Sequence[VectorRow]) -> Floats:
    values = np.frombuffer(b"".join(row.vector for row in rows), "<f2")
    return values.reshape(len(rows), -1).astype(np.float32)


def _bits(matrix: Floats) -> NDArray[np.uint64]:
    signs = np.pad(matrix > 0, ((0, 0), (0, -matrix.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(signs, axis=1).view(np.uint64).T)
