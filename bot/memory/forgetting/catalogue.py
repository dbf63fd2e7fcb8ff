"""The records that are declared, and reading their rows by references such as `inbox:12`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import Column, ColumnElement, Table, select

from bot.agent.feature import features
from bot.agent.record import Record
from bot.memory.forgetting import words
from bot.memory.forgetting.writes import GONE
from config.core import AnyRow, Tx
from config.refs import parse_ref

T = TypeVar("T")

_AT_ONCE = 500
# The placeholder, and the example that /help gives.
_NOBODYS = re.compile(
    rf"{re.escape(GONE)}|\[vergessen]|/forget (my old address|meine alte Adresse)\b"
)


def records(tx: Tx) -> list[Record]:
    return [record for feature in features(tx) for record in feature.records]


def by_kind(tx: Tx) -> dict[str, Record]:
    """Return the first record of each kind."""
    found: dict[str, Record] = {}
    for record in records(tx):
        found.setdefault(record.kind, record)
    return found


def forgettable(tx: Tx) -> dict[str, Record]:
    return {record.kind: record for record in records(tx) if record.text is not None}


def kinds(tx: Tx, wanted: Callable[[Record], object]) -> list[str]:
    return [kind for kind, record in by_kind(tx).items() if wanted(record)]


def own_kinds(tx: Tx) -> list[str]:
    return kinds(tx, lambda record: record.own)


def is_item(record: Record) -> bool:
    """True if a row can have a line of its own on a forgetting's card."""
    return bool(record.line or record.own)


def table_of(tx: Tx, kind: str) -> Table:
    return next(record.table for record in records(tx) if record.kind == kind)


def kind_named_by(tx: Tx, column: Column[Any]) -> str | None:
    """Return the kind of row whose id `column` holds, if forgetting removes such rows."""
    table = next((key.column.table for key in column.foreign_keys), column.table)
    return next((kind for kind, record in forgettable(tx).items() if record.table is table), None)


def needs(tx: Tx) -> list[tuple[str, str]]:
    return [pair for record in records(tx) if record.needs for pair in record.needs(tx)]


def kind_of(ref: str) -> str:
    return parse_ref(ref).kind


def ids(refs: Iterable[str], kind: str) -> list[int]:
    return sorted(
        ref.id for ref in map(parse_ref, refs) if ref.kind == kind and ref.name.isdecimal()
    )


def refs_to(kind: str, row_ids: Iterable[int | None]) -> set[str]:
    return {f"{kind}:{row_id}" for row_id in row_ids if row_id}


def batches(values: Iterable[T]) -> Iterator[Sequence[T]]:
    """Split `values`, since a statement takes only so many parameters."""
    listed = list(values)
    return (listed[start : start + _AT_ONCE] for start in range(0, len(listed), _AT_ONCE))


def having(tx: Tx, column: Column[Any], values: Iterable[object], *wanted: str) -> list[AnyRow]:
    """Return the rows whose `column` is one of `values`: whole, or the `wanted` columns."""
    table = column.table
    query = select(*(table.c[name] for name in wanted)) if wanted else select(table)
    return [row for some in batches(values) for row in tx.rows(query.where(column.in_(some)))]


def rows_of(tx: Tx, refs: Iterable[str], kind: str, *wanted: str) -> list[AnyRow]:
    return having(tx, table_of(tx, kind).c.id, ids(refs, kind), *wanted)


def texts(tx: Tx, kind: str, *where: ColumnElement[bool]) -> Iterator[tuple[str, str]]:
    """Yield each row's reference and folded text, read from the table and not the index."""
    record = by_kind(tx)[kind]
    if record.searched is False or not record.text:
        return
    query = select(*(record.table.c[name] for name in ("id", *record.text.split())))
    if not isinstance(record.searched, bool):
        query = query.where(record.searched)
    prefix = "file" if kind == "content" else kind
    with tx.connection.execute(query.where(*where)) as found:
        for row_id, *values in chain.from_iterable(found.partitions(50)):
            text = _NOBODYS.sub("", words.within([*map(without_reasoning, values)]))
            yield f"{prefix}:{row_id}", words.fold(text)


def without_reasoning(data: Any) -> Any:
    """Return a step's data without the model's reasoning, which every forgetting removes."""
    if isinstance(data, dict) and "reasoning" in data:
        return {name: value for name, value in data.items() if name != "reasoning"} or None
    return data


def texts_of(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    for kind, record in forgettable(tx).items():
        for some in batches(ids(refs, kind)):
            yield from texts(tx, kind, record.table.c.id.in_(some))
