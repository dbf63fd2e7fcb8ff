"""Which passages hold a term. This is all that differs between SQLite and PostgreSQL."""

from collections.abc import Iterable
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
    """SELECT group_concat(rowid) FROM (
        SELECT rowid FROM passage_terms WHERE passage_terms MATCH :terms
        ORDER BY rowid DESC LIMIT :most
    )"""
)
_POSTGRESQL = text(
    """WITH holders AS MATERIALIZED (
        SELECT id FROM passages WHERE string_to_array(terms, ' ') && CAST(:terms AS text[])
    )
    SELECT string_agg(CAST(id AS text), ',' ORDER BY id DESC)
    FROM (SELECT id FROM holders ORDER BY id DESC LIMIT :most) AS newest"""
)


def passages_with(tx: Tx, shelf: Shelf, terms: Iterable[str], most: int) -> list[int]:
    """Return the ids of the passages with any of `terms`, newest first."""
    labelled = shelf.label(terms)
    # One string crosses into Python many times quicker than thousands of rows.
    if _is_sqlite(tx):
        [(ids,)] = tx.rows(_SQLITE, terms=" OR ".join(f'"{t}"' for t in labelled), most=most)
    else:
        [(ids,)] = tx.rows(_POSTGRESQL, terms=labelled, most=most)
    return list(map(int, ids.split(","))) if ids else []


def rewrite(tx: Tx) -> None:
    if _is_sqlite(tx):
        tx.connection.execute(text("INSERT INTO passage_terms (passage_terms) VALUES ('optimize')"))


def _is_sqlite(tx: Tx) -> bool:
    return tx.connection.dialect.name == "sqlite"
