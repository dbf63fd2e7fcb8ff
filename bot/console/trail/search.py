"""Audit rows hold no text, so words find them by way of the rows that they name."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, and_, cast, or_, select, union_all

from bot.agent.transcript import Role
from bot.console.trail import things
from config.tables import approvals, audit, inbox, messages, outbox, sources
from guard.payloads import Message, Revision

# No event is about these, or they are reached through the owner's words.
_NOT_SEARCHED = ("inbox", "message", "passage", "file", "todo", "gap", "night_item")


def matching(text: str) -> ColumnElement[bool]:
    """About a row that holds all the words, or that came of a message of the owner's that does."""
    if things.split(text)[0]:
        return (audit.c.subject == text) | (audit.c.actor == text)
    wanted = text.split()
    own_text = [
        _refs(kind).where(_holds(wanted, *(things.TABLES[kind].c[name] for name in columns)))
        for kind, columns in things.TEXTS.items()
        if kind not in _NOT_SEARCHED
    ]
    is_message = outbox.c.action == Message.action
    is_write = outbox.c.action.not_in((Message.action, Revision.action))
    said = is_message & _holds(wanted, outbox.c.payload["text"].as_string())
    turns = select(inbox.c.run_id).where(_holds(wanted, inbox.c.text))
    steps = _refs("message").where(messages.c.run_id.in_(turns), messages.c.role == Role.MODEL)
    subjects = union_all(
        *own_text,
        _refs("outbox").where(said | (is_write & _json_holds(wanted, outbox.c.payload))),
        _refs("approval").where(_json_holds(wanted, approvals.c.payload)),
        select(sources.c.derived).where(sources.c.source.in_(steps)),
    )
    return audit.c.subject.in_(subjects)


def _refs(kind: str) -> Select[Any]:
    return select(f"{kind}:" + cast(things.TABLES[kind].c.id, Text))


def _holds(
    wanted: Sequence[str], *columns: ColumnElement[Any], spell: Callable[[str], str] = str
) -> ColumnElement[bool]:
    def has(word: str) -> ColumnElement[bool]:
        # SQLite knows the cases of ASCII alone.
        forms = {word} if word.isascii() else {word, word.lower(), word.title(), word.upper()}
        return or_(*(c.icontains(spell(form), autoescape=True) for c in columns for form in forms))

    return and_(*map(has, wanted))


def _json_holds(wanted: Sequence[str], column: ColumnElement[Any]) -> ColumnElement[bool]:
    return _holds(wanted, cast(column, Text), spell=lambda word: json.dumps(word)[1:-1])
