"""A long table, a page at a time."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select

from bot.admin.console import frame
from config.core import Row, Tx

PAGE = 25


def first(tx: Tx, rows: Select[Any], query: frame.Query) -> tuple[Sequence[Row], int | None]:
    """The newest rows below the id `before`, and the `before` of the next page if there is one."""
    found = tx.rows(older(rows, query).order_by(rows.selected_columns.id.desc()).limit(PAGE + 1))
    return found[:PAGE], found[PAGE - 1].id if len(found) > PAGE else None


def older(rows: Select[Any], query: frame.Query) -> Select[Any]:
    before = frame.number_in(query, "before")
    return rows.where(rows.selected_columns.id < before) if before else rows
