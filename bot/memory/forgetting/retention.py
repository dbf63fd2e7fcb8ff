"""Removing the rows that their records declare expired, unless they are kept."""

import asyncio
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, select

from bot.agent import runs
from bot.features.files import retention_card
from bot.memory import export
from bot.memory.forgetting import catalogue, kept, lineage, removal, scrub
from bot.memory.forgetting.catalogue import ids, refs_to, table_of
from bot.memory.forgetting.writes import GONE
from config.core import Core, Tx
from config.tables import inbox, messages, outbox
from config.tables.memory import forgettings
from guard import isolation, pause, timekeeping
from guard.payloads import Revision

_BATCH = 100
_PAUSE_SECONDS = 0.01
# Keys of the inbox and outbox stop doubles. The longest-lived is that of a month's notice.
_KEYS_MATTER_FOR = timedelta(days=40)
_KEPT_MESSAGE = "kept_message"  # It leaves the conversation, and can still be found.
_KEYED = ("inbox", "outbox")


async def keep_pruning(core: Core) -> None:
    """Also wipes the bytes of whatever has been forgotten."""
    done = None
    async for _change in core.watch(forgettings):
        await scrub.attempt(core)
        with core.read() as tx:
            today = (tx.local(timekeeping.trusted_now(tx)).date(), tx.settings.retention_days)
            if today == done or runs.open_turn(tx) or pause.since(tx):
                continue
        await prune(core)
        with core.write() as tx, isolation.isolated(tx, retention_card.__name__):
            retention_card.ask_if_due(tx)
        done = today


async def prune(core: Core) -> None:
    pruned = False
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
        pruned = True
        await asyncio.sleep(_PAUSE_SECONDS)
    if pruned:
        with core.write() as tx:
            export.refresh(tx)
            scrub.request(tx)
        await scrub.attempt(core)


def _remove(tx: Tx, kind: str, row_ids: list[int], keep_keys: bool) -> None:
    if kind == _KEPT_MESSAGE:
        tx.change(messages.update().where(messages.c.id.in_(row_ids)).values(in_chat=False))
        return
    if kind not in catalogue.forgettable(tx):
        removal.drop(tx, table_of(tx, kind), row_ids)
        return
    refs = refs_to(kind, row_ids)
    # A call's results go with it, but what merely quotes an old message has an age of its own.
    belonging = set(lineage.parts_of(tx, refs))
    for part in ("attachment", "summary", *["message"] * (kind == "message")):
        refs |= refs_to(part, ids(belonging, part))
    removal.erase(tx, refs)
    if not keep_keys:
        removal.drop(tx, table_of(tx, kind), ids(refs, kind))


def _overdue(tx: Tx) -> Iterator[tuple[str, list[int], bool]]:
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
    return found
