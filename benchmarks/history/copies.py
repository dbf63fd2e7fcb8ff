"""Repeats a stretch of use inside SQLite, which is many times quicker than playing it again."""

from sqlalchemy import Column, Table

from benchmarks.history.book import Book
from config.tables import metadata
from config.tables.base import Instant

# Columns that hold an id without a foreign key, and the table that it is from.
_LOOSE_LINKS = {
    "task_id": "tasks",
    "job_id": "jobs",
    "run_id": "runs",
    "report_id": "messages",
    "handover_id": "journal",
    "replaced_by": "memories",
    "position": "passages",
}
_REFERENCES = ("ref", "subject", "derived", "source", "actor")
_TABLE_OF = {"memory": "memories", "outbox": "outbox", "journal": "journal"}


class Stretch:
    """The rows that are stored between its creation and `repeat`."""

    def __init__(self, book: Book) -> None:
        book.store()
        self._book, self._sql = book, book.tx.connection.exec_driver_sql
        self._before = self._last_rows()

    def repeat(self, times: int, days_apart: int) -> None:
        self._book.store()
        self._last = self._last_rows()
        self._book.tx.connection.connection.create_function("moved", 2, self._moved)
        self._sql("PRAGMA defer_foreign_keys=ON")
        for table in metadata.sorted_tables:
            for copy in range(1, times + 1) if self._count(table.name) else ():
                self._copy(table, copy, copy * days_apart)
        self._book.catch_up()

    def _last_rows(self) -> dict[str, int]:
        last = "SELECT max(rowid) FROM {}"
        return {name: self._sql(last.format(name)).scalar() or 0 for name in metadata.tables}

    def _count(self, name: str) -> int:
        return self._last[name] - self._before[name]

    def _copy(self, table: Table, copy: int, days: int) -> None:
        names = ", ".join(f'"{column.name}"' for column in table.c)
        values = ", ".join(self._value(column, copy, days) for column in table.c)
        own = f"rowid > {self._before[table.name]} AND rowid <= {self._last[table.name]}"
        self._sql(
            f"INSERT INTO {table.name} ({names}) SELECT {values} FROM {table.name} WHERE {own}"
        )

    def _value(self, column: Column, copy: int, days: int) -> str:
        name = f'"{column.name}"'
        linked = {"id": column.table.name, **_LOOSE_LINKS}.get(column.name)
        if linked := next((key.column.table.name for key in column.foreign_keys), linked):
            return f"{name} + ({name} > {self._before[linked]}) * {copy * self._count(linked)}"
        if isinstance(column.type, Instant):
            return f"date({name}, '+{days} days') || substr({name}, 11)"
        if column.name in _REFERENCES:
            return f"moved({name}, {copy})"
        if column.name in ("key", "external_id", "platform_id"):
            return f"{name} || '/{copy}'"
        return name

    def _moved(self, reference: str | None, copy: int) -> str | None:
        kind, _colon, number = (reference or "").partition(":")
        table = _TABLE_OF.get(kind, f"{kind}s")
        if table in self._before and number.isdigit() and int(number) > self._before[table]:
            return f"{kind}:{int(number) + copy * self._count(table)}"
        return reference
