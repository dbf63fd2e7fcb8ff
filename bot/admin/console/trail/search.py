"""Audit rows hold no text, so words find them by way of the rows that they name."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product, starmap
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    CompoundSelect,
    Select,
    Text,
    and_,
    cast,
    or_,
    select,
    union_all,
)

from bot.admin.console.trail import things
from bot.agent.transcript import Role
from bot.memory.forgetting import catalogue
from config.core import Tx
from config.tables import approvals, audit, inbox, messages, outbox, sources
from guard.payloads import Message, Revision

# No event is about these, or they are reached through the owner's words.
_NOT_SEARCHED = ("inbox", "message", "passage", "file")
_FIRST_LOOK = 300


def narrow(tx: Tx, rows: Select[Any], text: str, enough: int) -> Select[Any]:
    """Those of the audit `rows` that match, or at least `enough` of the newest that do."""
    if things.split(tx, text)[0]:
        return rows.where((audit.c.subject == text) | (audit.c.actor == text))
    # A common word is in most of a year's rows, and it takes long to list them all.
    latest = tx.rows(rows.order_by(audit.c.id.desc()).limit(_FIRST_LOOK))
    among = {row.subject for row in latest}
    causes = tx.rows(select(sources.c.source).where(sources.c.derived.in_(among)))
    among |= {row.source for row in causes}
    matching = {subject for (subject,) in tx.rows(_subjects(tx, text, among))}
    if len(found := [row.id for row in latest if row.subject in matching]) >= enough:
        return rows.where(audit.c.id.in_(found[:enough]))
    return rows.where(audit.c.subject.in_(_subjects(tx, text, None)))


def _subjects(tx: Tx, text: str, among: set[str] | None) -> CompoundSelect[Any]:
    """Rows that hold all the words, or that came of a message of the owner's that does."""
    holds = partial(_holds, tx, text.split())
    refs = partial(_refs, tx, among)
    own_text = [
        refs(kind).where(holds(*(record.table.c[name] for name in record.naming_columns)))
        for kind, record in things.known(tx).items()
        if record.naming_columns and kind not in _NOT_SEARCHED
    ]
    # The raw JSON is quick to read, but its keys and buttons would match too.
    shown = (outbox.c.action != Message.action) | holds(outbox.c.payload["text"].as_string())
    turns = select(inbox.c.run_id).where(holds(inbox.c.text))
    # With a list of ids, SQLite would otherwise try each of them on each turn.
    run_id = messages.c.run_id if among is None else messages.c.run_id + 0
    steps = refs("message").where(run_id.in_(turns), messages.c.role == Role.MODEL)
    return union_all(
        *own_text,
        refs("outbox").where(outbox.c.action != Revision.action, holds(outbox.c.payload), shown),
        refs("approval").where(holds(approvals.c.payload)),
        select(sources.c.derived).where(sources.c.source.in_(steps)),
    )


def _refs(tx: Tx, among: set[str] | None, kind: str) -> Select[Any]:
    row_id = catalogue.table_of(tx, kind).c.id
    every = select(f"{kind}:" + cast(row_id, Text))
    if among is None:
        return every
    return every.where(row_id.in_(catalogue.ids(among, kind)))


def _holds(tx: Tx, wanted: Sequence[str], *columns: ColumnElement[Any]) -> ColumnElement[bool]:
    def has(column: ColumnElement[Any], form: str) -> ColumnElement[bool]:
        if isinstance(column.type, JSON):
            column, form = cast(column, Text), json.dumps(form)[1:-1]
        # SQLite's LIKE ignores case by itself, in half the time that lower() takes.
        like = column.like if tx.connection.dialect.name == "sqlite" else column.ilike
        return like("%" + re.sub("[%_/]", r"/\g<0>", form) + "%", escape="/")

    return and_(*(or_(*starmap(has, product(columns, _cases(word)))) for word in wanted))


def _cases(word: str) -> Iterable[str]:
    """Beyond ASCII, neither SQLite nor escaped JSON knows upper from lower case."""
    return {form.encode().lower(): form for form in (word, word.lower(), word.title())}.values()
