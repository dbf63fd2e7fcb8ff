"""From a backup's rows to a working database, in either dialect."""

import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, Engine, bindparam, text

from bot.backup import archive, contents, making, rows
from bot.backup.archive import DATABASE, Manifest
from bot.features import registry
from bot.system import backup_folder
from config import database
from config.core import Tx
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings

_TRIGGER_FUNCTIONS = text(
    "SELECT DISTINCT CAST(CAST(tgfoid AS regprocedure) AS text) FROM pg_trigger "
    "WHERE NOT tgisinternal AND CAST(CAST(tgrelid AS regclass) AS text) IN :tables"
).bindparams(bindparam("tables", expanding=True))


@dataclass(frozen=True)
class Place:
    """What stands in for a `Core`, which would need sound settings and a current database."""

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
        file = backup_folder.new_file(self.home, self.settings, occasion, self.now)
        return file, making.make(self.home, self.settings, file, self.now)


def stage(file: Path, manifest: Manifest, folder: Path, place: Place) -> Path:
    """The backup's database as SQLite, with this code's schema."""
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
            _fill(place.tx(target), saved)
        if manifest.revision != database.revisions()[-1]:
            database.migrate(target)
    return staged


def install(staged: Path, engine: Engine, place: Place) -> None:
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
        _fill(place.tx(connection), staged)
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
    """Those of a newer Ivy too, but none of another program that shares the database."""
    if not database.revision(connection):
        return
    names = [table.name for table in rows.tables_of(connection)]
    functions = connection.scalars(_TRIGGER_FUNCTIONS, {"tables": names}).all()
    for name in (*names, "alembic_version"):
        connection.exec_driver_sql(f'DROP TABLE "{name}" CASCADE')
    for function in functions:
        connection.exec_driver_sql(f"DROP FUNCTION {function}")
