"""The SQL engine and its migrations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError, SQLAlchemyError

from config import query_cache
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings, secret

_WRITE_LOCK = 0x697679  # "ivy"
_PATIENT = "busy_timeout=30000"
_STEPS_BETWEEN_CHECKS = 50_000  # Of SQLite's virtual machine: a few milliseconds.
_ENDED_TRANSACTIONS = (
    "SELECT txid_snapshot_xmax(it) - (SELECT count(*) FROM txid_snapshot_xip(it)) "
    "FROM txid_current_snapshot() AS it"
)


def connect(home: Home, settings: Settings) -> Engine:
    try:
        url = URL.create("sqlite", database=str(home.data / "ivy.db"))
        if settings.database_url:
            url = make_url(secret(settings.database_url))
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        is_sqlite = url.get_backend_name() == "sqlite"
        # Parameters are the owner's text, which has no place in logs.
        engine = create_engine(
            url, hide_parameters=True, pool_pre_ping=not is_sqlite, pool_use_lifo=True
        )
    except (ArgumentError, ImportError) as error:
        raise UserError(
            _(
                "IVY_DATABASE_URL must be a sqlite:/// or postgresql:// address, "
                "and PostgreSQL needs the package ivy-assistant[postgres]."
            )
        ) from error
    if is_sqlite:
        event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "before_cursor_execute", query_cache.note_statement)
    return engine


@contextmanager
def connected(home: Home, settings: Settings) -> Iterator[Engine]:
    engine = connect(home, settings)
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def sqlite_file(path: Path) -> Iterator[Engine]:
    """A database beside Ivy's own. Afterwards all of it is in that one file."""
    engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
    event.listen(engine, "connect", _configure_sqlite)
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    with engine.begin() as connection:
        lock_for_writing(connection)
        yield connection


class DataVersion:
    """Tells with one statement that reads no table whether another process has committed.

    SQLite counts the commits of all connections but the one that asks. The pool hands out the
    connection that was used last, so this process's own commits seldom count. On PostgreSQL the
    version is the number of transactions that have written and ended, whoever made them.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.counts_own_commits = engine.dialect.name != "sqlite"
        self._connection: Connection | None = None

    def read(self) -> object:
        """Return a value that differs after each such commit, and after each error."""
        try:
            if not self.counts_own_commits:
                with self._engine.connect() as pooled:
                    version = pooled.exec_driver_sql("PRAGMA data_version").scalar()
                    return pooled.connection.driver_connection, version
            if not self._connection:
                self._connection = self._engine.connect()
                self._connection.execution_options(isolation_level="AUTOCOMMIT").detach()
            return self._connection.exec_driver_sql(_ENDED_TRANSACTIONS).scalar()
        except Exception:  # The loops meet it too, and report it.
            self.close()
            return object()

    def count_in(self, connection: Connection) -> None:
        """Have PostgreSQL count this transaction even if it writes nothing."""
        connection.execute(select(func.txid_current()))

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(SQLAlchemyError):
                connection.close()


def _configure_sqlite(connection: Any, record: Any) -> None:
    connection.isolation_level = None  # Transactions begin in `lock_for_writing` alone.
    for pragma in (
        _PATIENT,
        "journal_mode=WAL",
        "synchronous=FULL",
        "foreign_keys=ON",
        "secure_delete=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


def lock_for_writing(connection: Connection) -> None:
    """One writer at a time, across processes: what a transaction has read stays true in it."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))


def rewrite(engine: Engine, give_up: Callable[[], bool] = lambda: False) -> bool:
    """Write SQLite's file anew. False if `give_up` ended that, which it can in the first half.

    `secure_delete` misses the copies that rows leave behind when they move between pages.
    """
    if engine.dialect.name != "sqlite":
        return True
    with engine.connect() as connection:
        driver: Any = connection.connection.driver_connection
        driver.set_progress_handler(give_up, _STEPS_BETWEEN_CHECKS)
        try:
            connection.exec_driver_sql("VACUUM")
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorname", "") != "SQLITE_INTERRUPT":
                raise
            return False
        finally:
            driver.set_progress_handler(None, 0)
    return True


def empty_log(engine: Engine) -> bool:
    """The write-ahead log holds earlier versions of pages. False if a reader still needs them."""
    if engine.dialect.name != "sqlite":
        return True
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA busy_timeout=20")  # Waiting holds up every writer.
        try:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        finally:
            connection.exec_driver_sql(f"PRAGMA {_PATIENT}")


def reuse_log(engine: Engine) -> None:
    """Move the write-ahead log into the database, so that further writes start it afresh."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")


@cache
def revisions() -> tuple[str, ...]:
    """Oldest first. Read from the files' names, which spares a start the import of alembic."""
    names = (each.name for each in (files("config") / "migrations" / "versions").iterdir())
    return tuple(sorted(name.partition("_")[0] for name in names if name[0].isdigit()))


def revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(connection: Connection, to: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option(
        "script_location", str(files("config") / "migrations").replace("%", "%%")
    )
    config.attributes["connection"] = connection
    command.upgrade(config, to)


@contextmanager
def explained(engine: Engine) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise UserError(
            _("I cannot open the database at {url}: {cause}").format(
                url=engine.url.render_as_string(), cause=error.orig
            )
        ) from error
