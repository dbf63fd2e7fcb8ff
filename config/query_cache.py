"""Spares a write transaction the queries whose answers it already knows.

No answer can go stale. Under the write lock only the transaction's own statements change
anything, and each drops the answers that it may affect. Only empty answers outlast the
transaction, so no text does, and they count only while SQLite says that no other connection has
committed since.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Executable, Select, Table
from sqlalchemy.sql import visitors

_MOST_ANSWERS, _MOST_ROWS = 100, 50
_CHANGE_NOTHING = ("SELECT", "BEGIN", "SAVEPOINT", "RELEASE", "PRAGMA data_version")
_tables: WeakKeyDictionary[Any, frozenset[Table] | None] = WeakKeyDictionary()


@dataclass
class _Cache:
    """What one connection knows. An answer's key begins with the tables that it was read from."""

    answers: dict[tuple[frozenset[Table], Executable, int], list[Any]] = field(default_factory=dict)
    is_in_use: bool = False
    is_checked: bool = False
    version: int | None = None


@contextmanager
def used(connection: Connection) -> Iterator[None]:
    """Use the connection's cache for one write transaction, which ends inside the block."""
    cache = connection.info.setdefault(_Cache, _Cache())
    is_sqlite = connection.dialect.name == "sqlite"
    cache.is_in_use, cache.is_checked, kept = True, not is_sqlite, {}
    try:
        yield
        kept = {key: rows for key, rows in cache.answers.items() if is_sqlite and not rows}
    finally:
        cache.is_in_use, cache.answers = False, kept


def fetch(
    connection: Connection, query: Executable, parameters: Mapping[str, object], *, first: bool
) -> Sequence[Any]:
    """Return a query's rows, or only the first of them."""
    cache = connection.info.get(_Cache)
    key = None
    if cache and cache.is_in_use and (tables := _tables_of(query)):
        key = tables, query, hash(repr((parameters, first)))
        if cache.answers.get(key) == [] and not cache.is_checked:
            _check_for_commits(connection, cache)
        if key in cache.answers:
            return list(cache.answers[key])
    result = connection.execute(query, parameters)
    rows = [*filter(None, [result.first()])] if first else result.all()
    if cache and key and _can_be_kept(rows):
        if len(cache.answers) >= _MOST_ANSWERS:
            cache.answers.clear()
        cache.answers[key] = list(rows)
    return rows


def note_statement(
    connection: Connection, cursor: object, sql: str, parameters: object, context: Any, many: bool
) -> None:
    """Drop what a statement may change. Unless it inserts or updates, that is everything."""
    if not sql.startswith(_CHANGE_NOTHING) and (cache := connection.info.get(_Cache)):
        table = context.compiled.statement.table if context.isinsert or context.isupdate else None
        answers = cache.answers.items() if isinstance(table, Table) else ()
        cache.answers = {key: rows for key, rows in answers if table not in key[0]}


def _check_for_commits(connection: Connection, cache: _Cache) -> None:
    version = connection.exec_driver_sql("PRAGMA data_version").scalar()
    if version != cache.version:
        cache.answers.clear()
    cache.version, cache.is_checked = version, True


def _can_be_kept(rows: Sequence[Any]) -> bool:
    """False for many rows, for files, and for JSON, which a caller may change."""
    return len(rows) <= _MOST_ROWS and {bytes, dict, list}.isdisjoint(map(type, chain(*rows)))


def _tables_of(query: Executable) -> frozenset[Table] | None:
    """Return the tables that a query reads. None the first time, as most are built for one use."""
    if query not in _tables or not isinstance(query, Select):
        _tables[query] = None
    elif _tables[query] is None:
        _tables[query] = frozenset(it for it in visitors.iterate(query) if isinstance(it, Table))
    return _tables[query]
