"""The two databases of a restore: loading a backup's rows, and reading the live one."""

import sqlite3
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import ColumnElement, Connection, Engine, Table, bindparam, inspect, select, text
from sqlalchemy.exc import DatabaseError

from bot.backup import archive, contents, making, rows
from bot.backup.archive import DATABASE, Manifest
from bot.features import registry
from config import database, tables
from config.core import AnyRow, Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings

_TRIGGER_FUNCTIONS = text(
    "SELECT DISTINCT CAST(CAST(tgfoid AS regprocedure) AS text) FROM pg_trigger "
    "WHERE NOT tgisinternal AND CAST(CAST(tgrelid AS regclass) AS text) IN :tables"
).bindparams(bindparam("tables", expanding=True))
T = TypeVar("T")


@dataclass(frozen=True)
class OfflineCore:
    """Replaces `Core` where the settings may be invalid and the database of any revision."""

    home: Home
    settings: Settings
    now: datetime

    @classmethod
    def at(cls, home: Home, now: datetime) -> Self:
        home.prepare()
        return cls(home, contents.settings_of(home), now)

    def tx(self, connection: Connection) -> Tx:
        return Tx(connection, self.now, self.settings, self.home, registry.load())

    def back_up(self, occasion: str) -> tuple[Path, Manifest]:
        return making.make_in_folder(self.home, self.settings, occasion, self.now)


class LiveData:
    """Reads the live database, which may be of any revision, or damaged."""

    def __init__(self, core: OfflineCore, engine: Engine) -> None:
        self.core = core
        self.is_readable = True
        self._engine = engine

    @cached_property
    def instance(self) -> str | None:
        found = self.rows(tables.marks, "value", tables.marks.c.name == "instance")
        return found[0].value if found else None

    def last_ids(self) -> dict[str, int]:
        return self.read(lambda tx: rows.last_ids(tx.connection)) or {}

    def rows(self, table: Table, columns: str, *where: ColumnElement[bool]) -> Sequence[AnyRow]:
        """Return these columns, or with "*" all that there are. Empty without the table."""

        def read(tx: Tx) -> Sequence[AnyRow]:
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
                return query(self.core.tx(connection))
        except DatabaseError:
            self.is_readable = False
            return None


@contextmanager
def editing(core: OfflineCore, staged: Path, home: Home) -> Iterator[tuple[Tx, LiveData]]:
    """Yield a transaction on a staged database with `home` as its folder, and the live one."""
    with (
        database.connected(core.home, core.settings) as live,
        database.sqlite_file(staged) as engine,
        database.explained(engine),
        database.writing(engine) as connection,
    ):
        yield replace(core.tx(connection), home=home), LiveData(core, live)


def stage(file: Path, manifest: Manifest, folder: Path, core: OfflineCore) -> Path:
    """Return the backup's database as a SQLite file with this code's schema."""
    saved, staged = folder / "saved.db", folder / DATABASE
    whole = manifest.dialect == "sqlite"  # PostgreSQL's copy has rows, but no keys or triggers.
    with zipfile.ZipFile(file) as packed:
        archive.extract(packed, DATABASE, staged if whole else saved)
    with (
        database.sqlite_file(staged) as engine,
        database.explained(engine),
        database.writing(engine) as target,
    ):
        if manifest.revision and not whole:
            database.migrate(target, manifest.revision)
            _fill(core.tx(target), saved)
        if manifest.revision != database.revisions()[-1]:
            database.migrate(target)
    return staged


def install(staged: Path, engine: Engine, core: OfflineCore) -> None:
    """Replace all that `engine` holds, in one transaction."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as live, closing(sqlite3.connect(staged)) as source:
            target = live.connection.driver_connection
            assert isinstance(target, sqlite3.Connection)
            source.backup(target)
        database.empty_log(engine)
        return
    with database.writing(engine) as connection:
        _drop_tables(connection)
        database.migrate(connection)
        _fill(core.tx(connection), staged)
        with database.sqlite_file(staged) as copied, copied.connect() as copy:
            rows.set_last_ids(connection, rows.last_ids(copy))
        for table in rows.tables_of(connection):  # Or the planner would take them for empty.
            connection.exec_driver_sql(f'ANALYZE "{table.name}"')


def _fill(tx: Tx, file: Path) -> None:
    with database.sqlite_file(file) as engine, engine.connect() as source:
        with tx.as_owner():
            for table in rows.tables_of(tx.connection):
                rows.copy(table, source, tx.connection)
        if rows.counts(source) != rows.counts(tx.connection):
            raise UserError(_("The backup's tables do not fit its revision. Use another file."))


def _drop_tables(connection: Connection) -> None:
    """Drop Ivy's tables, also a newer Ivy's, but none of another program in this database."""
    if not database.revision(connection):
        return
    names = [table.name for table in rows.tables_of(connection)]
    functions = connection.scalars(_TRIGGER_FUNCTIONS, {"tables": names}).all()
    for name in (*names, "alembic_version"):
        connection.exec_driver_sql(f'DROP TABLE "{name}" CASCADE')
    for function in functions:
        connection.exec_driver_sql(f"DROP FUNCTION {function}")
