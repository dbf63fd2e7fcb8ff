"""What stays: files that the owner sent or was given, and specialists' deliverables.

The message that came with each stays too, so that search and the web chat still lead to it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, cast, exists, literal, or_, select

from bot.features.team import tasks as team
from bot.features.team.tasks import Purpose
from bot.memory.forgetting.catalogue import ids
from config.core import Tx
from config.i18n import _, day
from config.tables import attachments, files, invoices, messages, outbox
from config.tables.team import task_files, tasks
from guard import text

CARRIED_FILE = outbox.c.payload["file_id"].as_integer()

# A routine's words are a message like any other. A file that it sends stays as a file.
_HAS_DELIVERABLE = tasks.c.purpose.in_((Purpose.WORK, Purpose.NIGHT, Purpose.OWN_WORK)) & or_(
    tasks.c.report_id.is_not(None),
    exists().where(task_files.c.task_id == tasks.c.id, task_files.c.changed),
)
TASKS = select(tasks.c.id).where(_HAS_DELIVERABLE)
_CLOSING_KEY = literal("task:") + cast(tasks.c.id, Text) + ":closed"
_CLOSES_A_TASK = outbox.c.key.in_(select(_CLOSING_KEY).where(_HAS_DELIVERABLE))
# Not a card's copy of its draft, nor what a command has shown again.
_GIVES_A_FILE = (
    CARRIED_FILE.is_not(None)
    & (outbox.c.subject.is_(None) | outbox.c.subject.not_like("approval:%"))
    & outbox.c.key.not_like("answer:%")
    & ~_CLOSES_A_TASK
)
_IS_SENT_FILE = attachments.c.file_id.is_not(None) & ~attachments.c.spoken

INBOX = select(attachments.c.inbox_id).where(_IS_SENT_FILE)
OUTBOX = select(outbox.c.id).where(_GIVES_A_FILE | _CLOSES_A_TASK).correlate(None)
PICTURES = select(attachments.c.picture_id).where(
    _IS_SENT_FILE, attachments.c.picture_id.is_not(None)
)
FILES = select(files.c.id).where(
    files.c.id.in_(select(attachments.c.file_id).where(_IS_SENT_FILE))
    | files.c.id.in_(select(CARRIED_FILE).where(_GIVES_A_FILE))
)
MESSAGES = select(messages.c.id).where(
    or_(
        messages.c.inbox_id.in_(INBOX),
        (messages.c.role == "sent") & messages.c.outbox_id.in_(OUTBOX),
        messages.c.id.in_(select(tasks.c.report_id).where(_HAS_DELIVERABLE)),
    )
)


@dataclass(frozen=True)
class Item:
    ref: str
    at: datetime
    name: str
    outside: bool

    @property
    def handle(self) -> str:
        """What the owner types: `3` for a file and `task 3` for a deliverable."""
        return self.ref.removeprefix("file:").replace(":", " ")

    def line(self, tx: Tx) -> str:
        when = day(tx.local(self.at).date())
        return f"- `{self.handle}` {text.literal(self.name[:60])} – {when}"


def every(tx: Tx) -> list[Item]:
    """Oldest first."""
    return _items(tx, files.c.id.in_(FILES), tasks.c.ended_at.is_not(None))


def named(tx: Tx, refs: Collection[str]) -> list[Item]:
    return _items(tx, files.c.id.in_(ids(refs, "file")), tasks.c.id.in_(ids(refs, "task")))


def unused_since(tx: Tx, cutoff: datetime, in_use: Collection[int]) -> list[Item]:
    """Those that may be put to the owner. `in_use` are the files that open drafts would send."""
    lately = select(CARRIED_FILE).where(CARRIED_FILE.is_not(None), outbox.c.created_at >= cutoff)
    needed: list[Select[Any] | Collection[int]] = [lately, select(invoices.c.file_id), in_use]
    old = files.c.id.in_(FILES) & (files.c.at < cutoff)
    for file_ids in needed:
        old &= files.c.id.not_in(file_ids)
    return _items(tx, old, tasks.c.ended_at < cutoff)


def _items(tx: Tx, of_files: ColumnElement[bool], of_tasks: ColumnElement[bool]) -> list[Item]:
    stored = select(files.c.id, files.c.at, files.c.name, files.c.outside).where(of_files)
    done = select(tasks.c.id, tasks.c.ended_at, tasks.c.brief, tasks.c.outside)
    found = [
        *(
            Item(f"file:{row.id}", row.at, row.name or _("no name"), row.outside)
            for row in tx.rows(stored)
        ),
        *(
            Item(f"task:{row.id}", row.ended_at, team.headline(row), row.outside)
            for row in tx.rows(done.where(_HAS_DELIVERABLE, of_tasks))
        ),
    ]
    return sorted(found, key=lambda item: item.at)
