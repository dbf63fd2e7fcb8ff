"""Audit rows hold no text, so words find them by way of the rows that they name."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product, starmap
from typing import Any

from sqlalchemy import JSON, ColumnElement, Select, Text, and_, cast, or_, select, union_all

from bot.agent.transcript import Role
from bot.console.trail import things
from config.core import Tx
from config.tables import approvals, audit, inbox, messages, outbox, sources
from guard.payloads import Message, Revision

# No event is about these, or they are reached through the owner's words.
_NOT_SEARCHED = ("inbox", "message", "passage", "file", "todo", "gap", "night_item")


def matching(tx: Tx, text: str) -> ColumnElement[bool]:
    """About a row that holds all the words, or that came of a message of the owner's that does."""
    if things.split(text)[0]:
        return (audit.c.subject == text) | (audit.c.actor == text)
    holds = partial(_holds, tx, text.split())
    own_text = [
        _refs(kind).where(holds(*(things.TABLES[kind].c[name] for name in columns)))
        for kind, columns in things.TEXTS.items()
        if kind not in _NOT_SEARCHED
    ]
    # The raw JSON is quick to read, but its keys and buttons would match too.
    shown = (outbox.c.action != Message.action) | holds(outbox.c.payload["text"].as_string())
    turns = select(inbox.c.run_id).where(holds(inbox.c.text))
    steps = _refs("message").where(messages.c.run_id.in_(turns), messages.c.role == Role.MODEL)
    subjects = union_all(
        *own_text,
        _refs("outbox").where(outbox.c.action != Revision.action, holds(outbox.c.payload), shown),
        _refs("approval").where(holds(approvals.c.payload)),
        select(sources.c.derived).where(sources.c.source.in_(steps)),
    )
    return audit.c.subject.in_(subjects)


def _refs(kind: str) -> Select[Any]:
    return select(f"{kind}:" + cast(things.TABLES[kind].c.id, Text))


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
