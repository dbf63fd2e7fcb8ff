"""Daily pruning: rows that their records declare expired, old reasoning and leftover files."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import Select, select

from bot.agent import runs
from bot.agent.record import BRIEFLY
from bot.memory import export
from bot.memory.forgetting import catalogue, erasure, kept, lineage, scrub
from bot.memory.forgetting.catalogue import ids, refs_to, table_of
from bot.memory.forgetting.writes import GONE
from config.core import Core, Tx
from config.tables import audit, inbox, messages, outbox
from config.tables import runs as runs_table
from guard import isolation, timekeeping
from guard.payloads import Revision

_BATCH = 100
_PAUSE_SECONDS = 0.01
# Keys of the inbox and outbox stop doubles. The longest-lived is that of a month's notice.
_KEYS_MATTER_FOR = timedelta(days=40)
_KEPT_MESSAGE = "kept_message"  # It leaves the conversation, and can still be found.
_REASONING = "reasoning"  # Providers want it back only while its run goes on.
_KEYED = ("inbox", "outbox")
_HALF_WRITTEN = re.compile(r"\..+\.\d+")  # What `Home.write` leaves if it is killed.


def period(tx: Tx) -> tuple[date, int] | None:
    """Return a value that changes with the day and the retention time, or None during a turn."""
    today = tx.local(timekeeping.trusted_now(tx)).date()
    return None if runs.open_turn(tx) else (today, tx.settings.retention_days)


async def prune_daily(core: Core) -> None:
    with core.read() as tx:
        _remove_leftovers(timekeeping.as_trusted(tx))
    await prune(core)


async def prune(core: Core) -> None:
    """Remove all that is overdue, in batches. A kind that fails does not stop the others."""
    text_went = False
    broken: set[str] = set()
    while True:
        with core.read() as tx:
            batches = _overdue(timekeeping.as_trusted(tx))
            if not (batch := next((each for each in batches if each[0] not in broken), None)):
                break
        broken.add(batch[0])
        with core.write() as tx, isolation.isolated(tx, __name__):
            _remove(tx, *batch)
            broken.remove(batch[0])
        text_went |= batch[0] in catalogue.forgettable(tx)
        await asyncio.sleep(_PAUSE_SECONDS)
    if text_went:
        with core.write() as tx:
            export.refresh(tx)
            scrub.request(tx)


def _remove(tx: Tx, kind: str, row_ids: list[int], keep_keys: bool) -> None:
    if kind == _KEPT_MESSAGE:
        tx.change(messages.update().where(messages.c.id.in_(row_ids)).values(in_chat=False))
        return
    if kind == _REASONING:
        erasure.drop_reasoning(tx, messages.c.id.in_(row_ids))
        return
    if kind == "job":
        about_them = audit.c.subject.in_(refs_to(kind, row_ids))
        tx.change(audit.delete().where(about_them, audit.c.event.like("job_%")))
    if kind not in catalogue.forgettable(tx):
        erasure.drop(tx, table_of(tx, kind), row_ids)
        return
    refs = refs_to(kind, row_ids)
    # A call's results go with it, but what merely quotes an old message has an age of its own.
    belonging = set(lineage.parts_of(tx, refs))
    for part in ("attachment", "summary", *["message"] * (kind == "message")):
        refs |= refs_to(part, ids(belonging, part))
    erasure.erase(tx, refs)
    if not keep_keys:
        erasure.drop(tx, table_of(tx, kind), ids(refs, kind))


def _remove_leftovers(tx: Tx) -> None:
    for path in tx.home.run.glob(".*"):
        with suppress(OSError):
            is_old = path.stat().st_mtime < (tx.now - BRIEFLY).timestamp()
            if is_old and _HALF_WRITTEN.fullmatch(path.name):
                path.unlink()


def _overdue(tx: Tx) -> Iterator[tuple[str, list[int], bool]]:
    """Yield one batch of each kind: the kind, the ids, and whether their keys must stay."""
    kept_for = timedelta(days=tx.settings.retention_days)
    cutoff = tx.now - kept_for
    with_text = {
        "inbox": inbox.c.text != GONE,
        "outbox": (outbox.c.action != Revision.action)
        & outbox.c.payload["title"].as_string().is_distinct_from(GONE),
    }
    recent, ancient = _older(tx, cutoff), _older(tx, tx.now - max(kept_for, _KEYS_MATTER_FOR))
    wanted = [(kind, ancient[kind], False) for kind in _KEYED]
    wanted += [(kind, recent[kind].where(with_text[kind]), True) for kind in _KEYED]
    wanted += [(kind, query, False) for kind, query in recent.items() if kind not in _KEYED]
    for kind, query, keep_keys in wanted:
        if row_ids := [row.id for row in tx.rows(query.limit(_BATCH))]:
            yield kind, row_ids, keep_keys


def _older(tx: Tx, cutoff: datetime) -> dict[str, Select[Any]]:
    """Return, by kind, the ids of what is older than `cutoff` and not in use."""
    found = {}
    for record in catalogue.records(tx):
        if record.expired:
            key = record.table.c.id
            old = select(key).where(record.expired(tx, cutoff))
            found[record.kind] = old.where(key.not_in(kept.ids(tx, record.kind)))
            if record.table is messages:
                found[_KEPT_MESSAGE] = old.where(messages.c.in_chat)
    ended = select(runs_table.c.id).where(runs_table.c.ended_at < tx.now - BRIEFLY)
    thinking = messages.c.data["reasoning"].as_string().is_not(None)
    found[_REASONING] = select(messages.c.id).where(messages.c.run_id.in_(ended), thinking)
    return found
