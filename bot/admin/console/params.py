"""Reading a page's parameters: ids, dates, search words and the position in a long table."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Select

from bot.admin.console.routes import Form, Query
from config.core import AnyRow, Tx
from config.errors import UserError
from config.i18n import _
from config.text import storable

LONGEST_SEARCH = 200
_MOST_WORDS = 12
_MOST_KEPT = 50
_YEARS = range(1970, 3000)
PAGE = 25


def number_in(query: Query | Form, name: str = "id") -> int:
    """Return a row's id from a parameter, or 0, which no row has."""
    typed = query[name] if isinstance(query, Form) else query.get(name, "")
    return int(typed) if re.fullmatch(r"[0-9]{1,9}", typed) else 0


def search_in(query: Query) -> str:
    text = storable(query.get("q", "")).strip()
    if len(text) > LONGEST_SEARCH or len(text.split()) > _MOST_WORDS:
        advice = _("Search for at most {words} words, with {characters} characters in all.")
        raise UserError(advice.format(words=_MOST_WORDS, characters=LONGEST_SEARCH))
    return text


def kept_in(query: Query) -> list[int]:
    """Return the ids of rows just acted on. They stay on the page, so that nothing moves."""
    return [int(each) for each in re.findall(r"[0-9]{1,9}", query.get("kept", ""))[-_MOST_KEPT:]]


def day_in(query: Query, name: str) -> date | None:
    if not (typed := query.get(name)):
        return None
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        day = date.min
    if day.year not in _YEARS:
        raise UserError(_("That is not a date. Write it like 2026-12-25."))
    return day


def newest(
    tx: Tx, rows: Select[*tuple[Any, ...]], query: Query
) -> tuple[Sequence[AnyRow], int | None]:
    """Return the newest rows below the id `before`, and the `before` of the next page, if any."""
    found = tx.rows(older(rows, query).order_by(rows.selected_columns.id.desc()).limit(PAGE + 1))
    return found[:PAGE], found[PAGE - 1].id if len(found) > PAGE else None


def older(rows: Select[*tuple[Any, ...]], query: Query) -> Select[*tuple[Any, ...]]:
    before = number_in(query, "before")
    return rows.where(rows.selected_columns.id < before) if before else rows
