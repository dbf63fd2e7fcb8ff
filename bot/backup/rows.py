"""Copying a database of either dialect. Tables are reflected, so any revision will do."""

from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    Engine,
    LargeBinary,
    MetaData,
    Table,
    func,
    inspect,
    select,
    text,
)

from config import database
from config.tables.search import FULL_TEXT

_ROWS_AT_ONCE = 500
_FILES_AT_ONCE = 8


def tables_of(connection: Connection) -> list[Table]:
    """Return Ivy's tables, those that others point to first."""
    found = MetaData()
    found.reflect(connection, only=_names(connection))
    for table in found.tables.values():
        for column in table.c:
            is_json = isinstance(column.type, JSON)
            column.type = JSON(bool(column.nullable)) if is_json else column.type.as_generic()
    return found.sorted_tables


def _names(connection: Connection) -> list[str]:
    """Return Ivy's table names. Another program's in PostgreSQL have keys named otherwise."""
    if connection.dialect.name == "sqlite":
        names = inspect(connection).get_table_names()
        return [name for name in names if not name.startswith((FULL_TEXT, "alembic_"))]
    keys = inspect(connection).get_multi_pk_constraint().items()
    return [name for (_schema, name), key in keys if key["name"] == f"pk_{name}"]


def snapshot(engine: Engine, file: Path) -> tuple[str | None, dict[str, int]]:
    """Copy one moment's rows to a SQLite file. Returns their revision and the last ids."""
    with engine.connect() as source:
        if source.dialect.name == "sqlite":
            source.exec_driver_sql("VACUUM INTO ?", (str(file),))
            with database.sqlite_file(file) as copied, copied.connect() as made:
                return database.revision(made), last_ids(made)
        source.execution_options(isolation_level="REPEATABLE READ")
        with database.sqlite_file(file) as copied, database.writing(copied) as target:
            for table in tables_of(source):
                columns = (Column(each.name, each.type) for each in table.c)
                Table(table.name, MetaData(), *columns).create(target)
                copy(table, source, target)
        return database.revision(source), last_ids(source)


def copy(table: Table, source: Connection, target: Connection) -> None:
    has_files = any(isinstance(column.type, LargeBinary) for column in table.c)
    options = {"yield_per": _FILES_AT_ONCE if has_files else _ROWS_AT_ONCE}
    inner = [key.parent for key in table.foreign_keys if key.column.table is table]
    everything = select(table).order_by(*table.primary_key)
    for batch in source.execute(everything, execution_options=options).mappings().partitions():
        rows = [dict(row) for row in batch]
        for row in rows:  # A link to a later row has to wait until that row is there.
            row |= {link.name: None for link in inner if (row[link.name] or 0) > row["id"]}
        target.execute(table.insert(), rows)
    for link in inner:
        ahead = select(table.c.id, link).where(link > table.c.id)
        for row_id, later in source.execute(ahead, execution_options=options):
            target.execute(table.update().where(table.c.id == row_id).values({link.name: later}))


def counts(connection: Connection) -> dict[str, int]:
    tables = (Table(name, MetaData()) for name in _names(connection))
    return {it.name: connection.scalar(select(func.count()).select_from(it)) or 0 for it in tables}


def last_ids(connection: Connection) -> dict[str, int]:
    """Return the highest id that each table has handed out, to deleted rows too."""
    query = "SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:name, 'id') AS regclass))"
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    names = (table.name for table in tables_of(connection) if "id" in table.c)
    return {name: connection.scalar(text(query), {"name": name}) or 0 for name in names}


def set_last_ids(connection: Connection, ids: Mapping[str, int]) -> None:
    statements = ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :id)"]
    if connection.dialect.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :id)",
        ]
    for name, last in ids.items():
        for statement in statements:
            connection.execute(text(statement), {"name": name, "id": last})
