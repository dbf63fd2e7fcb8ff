"""What all tables are built from."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Generic, Protocol, TypeVar, cast, get_args, overload

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    event,
)
from sqlalchemy.schema import SchemaItem
from sqlalchemy.sql.roles import TypedColumnsClauseRole

from config.text import storable

T = TypeVar("T", covariant=True)

PLANNED = {"planned": True}
"""The `info` of a time that may lie ahead. All others are redated after a jump of the clock."""


class Instant(TypeDecorator[datetime]):
    """An aware time, stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class _StorableText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> Any:
        return _storable(value)


class _StorableJson(TypeDecorator[Any]):
    impl = JSON
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return _storable(value)


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(key): _storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(each) for each in value]
    return storable(value) if isinstance(value, str) else value


@event.listens_for(Column, "before_parent_attach")
def _keep_nul_from_postgresql(column: Column[Any], parent: Table) -> None:
    """It refuses a NUL in text. In JSON it takes one, and then fails each query that looks in."""
    if parent.metadata is not metadata:
        return
    if isinstance(column.type, Text):
        column.type = column.type.with_variant(_StorableText(), "postgresql")
    elif isinstance(column.type, JSON):
        storing = _StorableJson(none_as_null=column.type.none_as_null)
        column.type = column.type.with_variant(storing, "postgresql")


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class Col(Generic[T]):
    """Annotates a column. To mypy it is a `Column[T]` on `table.c` and a `T` on a row."""

    @overload
    def __get__(self, row: None, owner: Any) -> Column[T]: ...
    @overload
    def __get__(self, row: "Row", owner: Any) -> T: ...
    def __get__(self, row: Any, owner: Any) -> Any:
        raise NotImplementedError


class Row:
    """A subclass declares a table's columns, and is the type of its rows.

    It is never instantiated: at run time rows are SQLAlchemy's own.
    """

    id: Col[int]
    _asdict: Callable[[], dict[str, Any]]


class TextRow(Protocol):
    """A row of any table that marks outside text."""

    @property
    def id(self) -> int: ...
    @property
    def outside(self) -> bool: ...


R = TypeVar("R", bound=Row, covariant=True)


class TableOf(Table, TypedColumnsClauseRole[R]):
    """A `Table` as mypy sees it: `.c` has R's columns, and `select(table)` is a `Select[R]`."""

    c: type[R]  # type: ignore[assignment]


_SQL_TYPES: dict[object, Any] = {
    str: Text,
    int: Integer,
    bool: Boolean,
    float: Float,
    bytes: LargeBinary,
    datetime: Instant,
}


def table(name: str, row: type[R], *constraints: SchemaItem) -> TableOf[R]:
    """Build the table that `row` declares. `| None` makes a column nullable, and `Any` is JSON."""
    # Ids stand in buttons and outbox keys, so a deleted row's id must never come back.
    columns = [Column("id", Integer, primary_key=True)]
    for key, annotation in row.__annotations__.items():
        (held,) = get_args(annotation)
        held, *none = get_args(held) or [held]
        items, options = vars(row).get(key, ((), {}))
        kind = JSON(none_as_null=bool(none)) if held is Any else _SQL_TYPES[held]
        columns.append(Column(key, *items, **{"type_": kind, "nullable": bool(none), **options}))
    built = Table(name, metadata, *columns, *constraints, sqlite_autoincrement=True)
    return cast(TableOf[R], built)


def column(*items: SchemaItem, **options: Any) -> Any:
    """Hold the arguments for `Column` that the annotation does not give."""
    return items, options


def link(to: str) -> Any:
    return column(ForeignKey(f"{to}.id"), index=True)
