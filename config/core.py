"""What every part of Ivy stands on: the home folder, settings, the clock and transactions.

SQL is synchronous on purpose. A transaction holds no `await`, so neither another task nor a
cancellation can land in the middle of one.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any, overload

from sqlalchemy import Connection, Executable, Select, Table, UpdateBase, bindparam, select
from sqlalchemy.exc import NoResultFound

from config import database, env_file, i18n, mcp_file, query_cache, reserve
from config.clock import Clock
from config.home import Home
from config.settings import Settings
from config.tables import marks, sources
from config.tables.base import R, TableOf
from config.wakeups import Alarm, Wakeups

_PROBE_BYTES = 2**18
_SET_MARK = marks.update().where(marks.c.name == bindparam("mark"))
_SOURCES = select(sources.c.source).where(sources.c.derived == bindparam("derived"))


class AnyRow(Any):  # type: ignore[misc]
    """The type of a row of a join, of some columns or of any table. Its columns are unchecked."""


@dataclass
class Tx:
    """A transaction, with one time and one set of settings throughout."""

    connection: Connection
    now: datetime
    settings: Settings
    home: Home
    features: Sequence[Any]
    """Passed down for the layers above; read it through `bot.agent.feature.features`."""
    touched: set[object] = field(default_factory=set)

    def local(self, instant: datetime | None = None) -> datetime:
        """`instant`, or now, in the owner's zone."""
        return (instant or self.now).astimezone(self.settings.timezone)

    @overload
    def rows(self, query: Select[R], **parameters: object) -> Sequence[R]: ...  # type: ignore[overload-overlap]
    @overload
    def rows(self, query: Executable, **parameters: object) -> Sequence[AnyRow]: ...
    def rows(self, query: Executable, **parameters: object) -> Sequence[Any]:
        return query_cache.fetch(self.connection, query, parameters, first=False)

    @overload
    def first(self, query: Select[R]) -> R | None: ...  # type: ignore[overload-overlap]
    @overload
    def first(self, query: Executable) -> AnyRow | None: ...
    def first(self, query: Executable) -> Any:
        return self._first(query, {})

    def _first(self, query: Executable, parameters: Mapping[str, object]) -> Any:
        return next(iter(query_cache.fetch(self.connection, query, parameters, first=True)), None)

    def value(self, query: Executable) -> Any:
        return row[0] if (row := self._first(query, {})) else None

    @overload
    def find(self, table: TableOf[R], **equal: object) -> R | None: ...  # type: ignore[overload-overlap]
    @overload
    def find(self, table: Table, **equal: object) -> AnyRow | None: ...
    def find(self, table: Table, **equal: object) -> Any:
        """A typed id may be too large for the database to compare. It names no row either."""
        if isinstance(row_id := equal.get("id"), int) and abs(row_id) >= 2**31:
            return None
        nulls = tuple(name for name, value in equal.items() if value is None)
        return self._first(_lookup(table, tuple(equal), nulls), equal)

    @overload
    def get(self, table: TableOf[R], row_id: int) -> R: ...  # type: ignore[overload-overlap]
    @overload
    def get(self, table: Table, row_id: int) -> AnyRow: ...
    def get(self, table: Table, row_id: int) -> Any:
        if not (row := self._first(_lookup(table, ("id",), ()), {"id": row_id})):
            raise NoResultFound(f"{table.name} has no row {row_id}")
        return row

    def change(self, statement: UpdateBase, **parameters: object) -> int:
        """Run an update or delete, and count the rows it hit."""
        count = self.connection.execute(statement, parameters).rowcount
        if count:
            self.touched.add(statement.table)
        return count

    def insert(self, table: Table, /, **values: object) -> Any:
        """Add a row and return its primary key."""
        self.touched.add(table)
        key = self.connection.execute(_insert(table), values).inserted_primary_key
        assert key is not None
        return key[0]

    def update(self, table: Table, row_id: int, /, **values: object) -> None:
        self.touched.add(table)
        self.connection.execute(_update(table), {"row_id": row_id, **values})

    def mark(self, name: str) -> str | None:
        row = self.find(marks, name=name)
        return row.value if row else None

    @contextmanager
    def as_owner(self) -> Iterator[None]:
        """Allow changes to the owner's own words, which the database's triggers otherwise refuse.

        Use it for what the owner's tap, command or words bring about. No other writer is affected.
        """
        before = self.mark("owner_acts")
        self.set_mark("owner_acts", "yes")
        yield  # After an error the mark goes with the rollback.
        self.set_mark("owner_acts", before)

    def set_mark(self, name: str, value: str | None) -> None:
        if value is None:
            self.change(marks.delete().where(marks.c.name == name))
        elif not self.change(_SET_MARK, mark=name, value=value):
            self.insert(marks, name=name, value=value)

    def derive(self, derived: str, *origins: str) -> None:
        """Record what a row was made from."""
        known = {row.source for row in self.rows(_SOURCES, derived=derived)} if origins else ()
        if new := [each for each in dict.fromkeys(origins) if each not in known]:
            self.touched.add(sources)
            rows = [{"derived": derived, "source": each} for each in new]
            self.connection.execute(_insert(sources), rows)


# Building a statement takes longer than running it, so the everyday ones are built once.
@cache
def _lookup(table: Table, names: tuple[str, ...], nulls: tuple[str, ...]) -> Executable:
    values: dict[str, Any] = {name: None if name in nulls else bindparam(name) for name in names}
    return select(table).filter_by(**values).limit(1)


@cache
def _update(table: Table) -> Executable:
    return table.update().where(table.c.id == bindparam("row_id"))


@cache
def _insert(table: Table) -> Executable:
    return table.insert()


class Core:
    def __init__(self, home: Home, clock: Clock, features: Sequence[Any]) -> None:
        self.home = home
        self.features = features
        self.clock = clock
        self._stamps: list[tuple[int, int] | None] = []
        self._mcp = mcp_file.McpFile()
        self._wakeups = Wakeups(clock, lambda: self._version.read())
        self._writes_begun = 0
        self._load_settings()
        self.engine = database.connect(home, self.settings)
        self._version = database.DataVersion(self.engine)

    def close(self) -> None:
        """Drop the pooled connections; later use opens new ones."""
        self._version.close()
        self.engine.dispose()

    def rewrite_database(self, *, give_way: bool = False) -> bool:
        """False if it gave way to a write of this process, which would block the event loop."""
        before = self._writes_begun
        return database.rewrite(self.engine, lambda: give_way and self._writes_begun != before)

    def empty_database_log(self) -> bool:
        return database.empty_log(self.engine)

    def reuse_database_log(self) -> None:
        database.reuse_log(self.engine)

    def probe(self) -> None:
        """Write as much as a few messages take, and leave nothing but free pages behind."""
        with self.write() as tx:
            tx.set_mark("probe", os.urandom(_PROBE_BYTES // 2).hex())
            tx.set_mark("probe", None)

    def claim_room(self) -> None:
        """Move room for a few messages from the reserve into the database's own files.

        There no other program can take it.
        """
        for step in (self.reuse_database_log, self.probe, self.reuse_database_log):
            reserve.draw_on(self.home, step)

    @cached_property
    def instance(self) -> str:
        """Prefixes this database's keys in Redis, which instances may share."""
        with self.read() as tx:
            return f"ivy-{tx.mark('instance')}"

    def reload_settings(self) -> None:
        """Follow `.env` and `mcp.json`. A bad edit leaves the last good settings.

        One in `.env` raises UserError once; one in `mcp.json` is `settings.mcp.mistake`.
        """
        if self._present_stamps() != self._stamps:
            self._load_settings()

    def settings_folders(self) -> list[Path]:
        """Return the home folder, and those into which `.env` or `mcp.json` link."""
        home = self.home.path.resolve()
        return [home, *((home / name).resolve().parent for name in (".env", mcp_file.NAME))]

    def _present_stamps(self) -> list[tuple[int, int] | None]:
        return [self._stamp(".env"), self._stamp(mcp_file.NAME)]

    def _stamp(self, name: str) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = (self.home.path / name).stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def _load_settings(self) -> None:
        self._stamps = self._present_stamps()
        values = env_file.read(self.home)
        settings = Settings.of(values)
        i18n.use(settings.language)  # First, since a mistake in mcp.json is told in it.
        self._mcp = mcp_file.read(self.home, values, last_good=self._mcp)
        self.settings = settings.with_mcp(self._mcp)
        self._wakeups.wake_all_next_tick()

    @contextmanager
    def read(self) -> Iterator[Tx]:
        with self.engine.connect() as connection:
            yield Tx(connection, self.clock.now(), self.settings, self.home, self.features)

    @contextmanager
    def write(self, *, quietly: bool = False) -> Iterator[Tx]:
        """`quietly` is for bookkeeping: it wakes only the loops that name a table it changes."""
        self._writes_begun += 1
        hides_commit = quietly and self._version.counts_own_commits
        with self.engine.connect() as connection, query_cache.used(connection), connection.begin():
            database.lock_for_writing(connection)
            if hides_commit:
                self._wakeups.check_for_commits()
                self._version.count_in(connection)
            tx = Tx(connection, self.clock.now(), self.settings, self.home, self.features)
            yield tx
        self._wakeups.note_commit(tx.touched, quietly=quietly)
        if hides_commit:
            self._wakeups.ignore_one_commit()

    async def unless(
        self, work: Coroutine[Any, Any, None], table: Table, called_off: Callable[[Tx], object]
    ) -> None:
        """Do `work`, but cancel it as soon as a change to `table` calls it off."""

        async def until_called_off() -> None:
            async for _change in self.watch(table):
                with self.read() as tx:
                    if called_off(tx):
                        return

        tasks = asyncio.create_task(work), asyncio.create_task(until_called_off())
        try:
            done, _pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def watch(self, *tables: Table, any_commit: bool = True) -> AsyncIterator[Alarm]:
        """Yield now, and then whenever a loop that reads the database may have work.

        That is at once when this process changes one of `tables`, on the tick after any other
        commit but a plain turn's or after a change of settings, and when the alarm is set for.
        """
        return self._wakeups.watch(tables, any_commit)

    def wake(self) -> None:
        """Have every `watch` yield, because something outside the database has changed."""
        self._wakeups.wake_all()

    async def ticks(self) -> AsyncIterator[None]:
        """Yield now and on every tick of the clock. For loops that run no SQL while idle."""
        while True:
            yield
            await self.clock.next_tick(asyncio.Event())
