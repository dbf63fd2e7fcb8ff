"""The daily log: handovers, decisions and changes of settings."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from sqlalchemy import select

from bot.memory.kinds import Progress, Trust
from config.core import Tx
from config.tables import runs
from config.tables.memory import JournalRow, MemoryRow, journal
from guard import secrets
from guard.payloads import fingerprint

ENGINE = "engine"
"""The author of a line that code wrote from receipts."""
MODEL = "model"

_SETTINGS_SEEN = "settings_seen"
_SHOWN_AS_IS = (
    "model",
    "budget",
    "briefing",
    "quiet",
    "hourly",
    "language",
    "timezone",
    "retention",
)


class Line(StrEnum):
    HANDOVER = "handover"
    DECISION = "decision"
    SETTINGS = "settings"


def hand_over(
    tx: Tx,
    agent: str,
    text: str,
    progress: Progress,
    *,
    author: str,
    run_ids: Sequence[int],
    used: Iterable[int],
    sources: Iterable[str],
    outside: bool,
    at: datetime | None = None,
) -> JournalRow:
    row_id = tx.insert(
        journal,
        at=at or tx.now,
        kind=Line.HANDOVER,
        agent=agent,
        author=author,
        text=secrets.redact(text, tx.settings),
        progress=progress,
        used=sorted(set(used)),
        outside=outside,
    )
    tx.change(runs.update().where(runs.c.id.in_(run_ids)).values(handover_id=row_id))
    tx.derive(f"journal:{row_id}", *sources)
    return tx.get(journal, row_id)


def note_decision(tx: Tx, entry: MemoryRow) -> None:
    row_id = tx.insert(
        journal,
        at=entry.created_at,
        kind=Line.DECISION,
        agent=entry.field or "ivy",
        author=entry.writer,
        text=entry.text,
        used=[entry.id],
        outside=entry.trust == Trust.OUTSIDE,
    )
    tx.derive(f"journal:{row_id}", f"memory:{entry.id}")


def note_settings(tx: Tx) -> None:
    """Log what differs from the settings last seen, even if they changed while Ivy was down."""
    values = {name: _plain(value) for name, value in tx.settings}
    # Six digits tell a change, and are too few to test a guessed password against.
    salt = tx.mark("instance")
    seen = {name: fingerprint([salt, text])[:6] for name, text in values.items()}
    before = json.loads(tx.mark(_SETTINGS_SEEN) or "{}")
    changed = [
        f"IVY_{name.upper()}" + (f" = {values[name]}" if _is_shown(name) else "")
        for name in seen
        if before.get(name, seen[name]) != seen[name]
    ]
    if changed:
        line = {"kind": Line.SETTINGS, "agent": "ivy", "author": "owner"}
        tx.insert(journal, at=tx.now, text=", ".join(changed), **line)
    if seen != before:
        tx.set_mark(_SETTINGS_SEEN, json.dumps(seen))


def start_of(tx: Tx, day: date) -> datetime:
    return datetime.combine(day, time(), tx.settings.timezone).astimezone(UTC)


def of_day(tx: Tx, day: date) -> Sequence[JournalRow]:
    start, end = start_of(tx, day), start_of(tx, day + timedelta(days=1))
    query = select(journal).where(journal.c.at >= start, journal.c.at < end)
    return tx.rows(query.order_by(journal.c.at, journal.c.id))


def _is_shown(name: str) -> bool:
    return name.startswith(_SHOWN_AS_IS) and "api" not in name


def _plain(value: object) -> str:
    if isinstance(value, tuple):
        return "–".join(map(_plain, value))
    if isinstance(value, time):
        return f"{value:%H:%M}"
    reveal = getattr(value, "get_secret_value", None)
    return "off" if value is None else str(reveal() if reveal else value)
