"""What outlasts retention: files that the owner sent or was given, and what a record keeps.

The message that came with each stays too, so that search and the web chat still lead to it.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, false, or_, select

from bot.agent.transcript import Role
from bot.memory.forgetting import catalogue
from config.core import Tx
from config.tables import attachments, files, messages, outbox

CARRIED_FILE: ColumnElement[int] = outbox.c.payload["file_id"].as_integer()
TOOL_RESULT = "answer.txt"
"""The name of a file that holds a tool's result which was too long to show."""

_IS_SENT_FILE = attachments.c.file_id.is_not(None) & ~attachments.c.spoken


def is_kept(tx: Tx, kind: str) -> ColumnElement[bool]:
    """Return which rows of this kind stay whatever their age."""
    declared = is_needed(tx, kind)
    key = catalogue.table_of(tx, kind).c.id
    match kind:
        case "inbox":
            return declared | key.in_(select(attachments.c.inbox_id).where(_IS_SENT_FILE))
        case "outbox":
            return declared | _gives_a_file(tx)
        case "file":
            has_picture = _IS_SENT_FILE & attachments.c.picture_id.is_not(None)
            pictures = select(attachments.c.picture_id).where(has_picture)
            return declared | is_owners_file(tx) | key.in_(pictures)
        case "message":
            sent = (messages.c.role == Role.SENT) & messages.c.outbox_id.in_(ids(tx, "outbox"))
            return declared | sent | messages.c.inbox_id.in_(ids(tx, "inbox"))
    return declared


def ids(tx: Tx, kind: str) -> Select[Any]:
    return select(catalogue.table_of(tx, kind).c.id).where(is_kept(tx, kind)).correlate(None)


def is_needed(tx: Tx, kind: str) -> ColumnElement[bool]:
    """Return which rows of this kind some record keeps or needs."""
    key = catalogue.table_of(tx, kind).c.id
    declared = (record.keeps(tx) for record in catalogue.records(tx) if record.keeps)
    kept = (each[kind].correlate(None) for each in declared if kind in each)
    needed = catalogue.ids((needed for _ref, needed in catalogue.needs(tx)), kind)
    return or_(key.in_(needed) if needed else false(), *map(key.in_, kept))


def is_owners_file(tx: Tx) -> ColumnElement[bool]:
    """Return which files the owner sent or was given."""
    sent = select(attachments.c.file_id).where(_IS_SENT_FILE)
    return files.c.id.in_(sent) | files.c.id.in_(select(CARRIED_FILE).where(_gives_a_file(tx)))


def _gives_a_file(tx: Tx) -> ColumnElement[bool]:
    """Select messages with a file, but no card's copy, repeated answer or record's delivery."""
    return (
        CARRIED_FILE.is_not(None)
        & (outbox.c.subject.is_(None) | outbox.c.subject.not_like("approval:%"))
        & outbox.c.key.not_like("answer:%")
        & ~is_needed(tx, "outbox")
    )
