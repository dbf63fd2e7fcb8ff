"""Reading the database that a backup is compared with. It may be of any revision, or damaged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Self, TypeVar

from sqlalchemy import ColumnElement, Engine, Table, inspect, select
from sqlalchemy.exc import DatabaseError

from bot.backup import rows
from bot.backup.loading import Place
from config import database, tables
from config.core import Row, Tx

T = TypeVar("T")


class Present:
    def __init__(self, place: Place, engine: Engine) -> None:
        self.place = place
        self.is_readable = True
        self._engine = engine

    @classmethod
    @contextmanager
    def at(cls, place: Place) -> Iterator[Self]:
        with database.connected(place.home, place.settings) as engine:
            yield cls(place, engine)

    @cached_property
    def instance(self) -> str | None:
        found = self.rows(tables.marks, "value", tables.marks.c.name == "instance")
        return found[0].value if found else None

    def last_ids(self) -> dict[str, int]:
        return self.read(lambda tx: rows.last_ids(tx.connection)) or {}

    def rows(self, table: Table, columns: str, *where: ColumnElement[bool]) -> Sequence[Row]:
        """The named columns, or with "*" all that this revision has. Nothing without the table."""

        def read(tx: Tx) -> Sequence[Row]:
            if not (inspector := inspect(tx.connection)).has_table(table.name):
                return ()
            wanted = columns.split()
            if columns == "*":
                wanted = [column["name"] for column in inspector.get_columns(table.name)]
            query = select(*(column for column in table.c if column.name in wanted))
            return tx.rows(query.where(*where).order_by(*table.primary_key))

        return self.read(read) or ()

    def read(self, query: Callable[[Tx], T]) -> T | None:
        try:
            with self._engine.connect() as connection:
                return query(self.place.tx(connection))
        except DatabaseError:
            self.is_readable = False
            return None
