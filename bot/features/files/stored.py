"""What /files lists: files that the owner sent or was given, and what other features store."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, select

from bot.agent.record import StoredItem
from bot.memory.forgetting import catalogue, kept
from config.core import Tx
from config.i18n import _, day
from config.tables import files, outbox
from guard.text import literal


def handle(item: StoredItem) -> str:
    """Return what the owner types: `3` for a file and `task 3` for a deliverable."""
    return item.ref.removeprefix("file:").replace(":", " ")


def line(tx: Tx, item: StoredItem) -> str:
    return f"- `{handle(item)}` {literal(item.name[:60])} – {day(tx.local(item.at).date())}"


def every(tx: Tx, *of_files: ColumnElement[bool]) -> list[StoredItem]:
    """Return them, oldest first."""
    listed = select(files.c.id, files.c.at, files.c.name, files.c.outside)
    found = [
        StoredItem(f"file:{row.id}", row.at, row.name or _("no name"), row.outside)
        for row in tx.rows(listed.where(kept.is_owners_file(tx), *of_files))
    ]
    found += (item for it in catalogue.records(tx) if it.stored for item in it.stored(tx))
    return sorted(found, key=lambda item: item.at)


def named(tx: Tx, refs: Collection[str]) -> list[StoredItem]:
    return [item for item in every(tx) if item.ref in refs]


def unused_since(tx: Tx, cutoff: datetime) -> list[StoredItem]:
    """Return those that the owner may be asked to delete."""
    carried = kept.CARRIED_FILE
    lately = select(carried).where(carried.is_not(None), outbox.c.created_at >= cutoff)
    unused = every(tx, files.c.id.not_in(lately), ~kept.is_needed(tx, "file"))
    return [item for item in unused if item.at < cutoff]
