"""What all tables are built from."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    event,
)
from sqlalchemy.schema import SchemaItem

from config.text import storable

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


def table(name: str, *items: SchemaItem) -> Table:
    # Ids stand in buttons and outbox keys, so a deleted row's id must never come back.
    key = Column("id", Integer, primary_key=True)
    return Table(name, metadata, key, *items, sqlite_autoincrement=True)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def link(name: str, to: str, *, nullable: bool = True) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{to}.id"), nullable=nullable, index=True)
