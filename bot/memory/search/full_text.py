"""Which passages hold a term. This is all that differs between SQLite and PostgreSQL."""

import json
from collections.abc import Iterable, Sequence
from enum import StrEnum

from sqlalchemy import text

from config.core import Tx


class Shelf(StrEnum):
    """Begins each term, so that entries are looked up without wading through messages."""

    ENTRIES = "e"
    MESSAGES = "m"

    def label(self, terms: Iterable[str]) -> list[str]:
        return [self.value + term for term in terms]


_SQLITE = text(
    """SELECT (
        SELECT group_concat(rowid) FROM (
            SELECT rowid FROM passage_terms WHERE passage_terms MATCH asked.value
            ORDER BY rowid DESC LIMIT :most
        )
    ) FROM json_each(:groups) AS asked ORDER BY asked.key"""
)
_POSTGRESQL = text(
    """SELECT (
        WITH holders AS MATERIALIZED (
            SELECT id FROM passages
            WHERE string_to_array(terms, ' ') && string_to_array(asked.value, ' ')
        )
        SELECT string_agg(CAST(id AS text), ',' ORDER BY id DESC)
        FROM (SELECT id FROM holders ORDER BY id DESC LIMIT :most) AS newest
    ) FROM unnest(CAST(:groups AS text[])) WITH ORDINALITY AS asked(value, key)
    ORDER BY asked.key"""
)


def passages_with(tx: Tx, groups: Sequence[Sequence[str]], most: int) -> list[list[int]]:
    """Return for each group of labelled terms the passages with any of them, newest first."""
    if not groups:
        return []
    # One string crosses into Python many times quicker than thousands of rows.
    if _is_sqlite(tx):
        matches = [" OR ".join(f'"{term}"' for term in terms) for terms in groups]
        rows = tx.rows(_SQLITE, groups=json.dumps(matches), most=most)
    else:
        rows = tx.rows(_POSTGRESQL, groups=list(map(" ".join, groups)), most=most)
    return [list(map(int, ids.split(","))) if ids else [] for (ids,) in rows]


def rewrite(tx: Tx) -> None:
    if _is_sqlite(tx):
        tx.connection.execute(text("INSERT INTO passage_terms (passage_terms) VALUES ('optimize')"))


def _is_sqlite(tx: Tx) -> bool:
    return tx.connection.dialect.name == "sqlite"
