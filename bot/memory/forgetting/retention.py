"""Old messages and transcripts go. Entries, live reminders and to-dos, invoices, imported
messages, receipts and the audit log stay, and so does what is listed by /files."""

import asyncio
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, select

from bot.agent import runs
from bot.agent.incoming import UNANSWERED
from bot.features.files import kept, retention_card
from bot.memory import export
from bot.memory.forgetting import lineage, removal, scrub
from bot.memory.forgetting.catalogue import BY_KIND, ids, refs_to
from bot.memory.forgetting.writes import GONE
from config import tables
from config.core import Core, Tx
from config.tables import approvals, changes, files, inbox, invoices, messages, outbox
from config.tables.heartbeat import followups
from config.tables.memory import forgettings, journal, supplies
from config.tables.skills import gaps
from config.tables.team import tasks
from guard import isolation, pause, timekeeping
from guard.payloads import Revision

_BATCH = 100
_PAUSE_SECONDS = 0.01
# Keys of the inbox and outbox stop doubles. The longest-lived is that of a month's notice.
_KEYS_MATTER_FOR = timedelta(days=40)
_SUPPLY = "supply"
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
    if kind == _SUPPLY:
        removal.drop(tx, supplies, row_ids)
        return
    if kind == _KEPT_MESSAGE:
        tx.change(messages.update().where(messages.c.id.in_(row_ids)).values(in_chat=False))
        return
    refs = refs_to(kind, row_ids)
    # A call's results go with it, but what merely quotes an old message has an age of its own.
    belonging = set(lineage.parts_of(tx, refs))
    for part in ("attachment", "summary", *["message"] * (kind == "message")):
        refs |= refs_to(part, ids(belonging, part))
    removal.erase(tx, refs)
    if not keep_keys:
        removal.drop(tx, BY_KIND[kind].table, ids(refs, kind))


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
    """What is older than `cutoff` and no longer in use."""
    open_tasks = select(tasks.c.id).where(tasks.c.ended_at.is_(None))
    in_use = tables.runs.c.ended_at.is_(None) | tables.runs.c.task_id.in_(open_tasks)
    open_runs = select(tables.runs.c.id).where(in_use)
    old_runs = select(tables.runs.c.id).where(tables.runs.c.ended_at < cutoff)
    settled_at = approvals.c.settled_at
    live_cards = select(approvals.c.key).where(settled_at.is_(None) | (settled_at >= cutoff))
    still_offered = select(kept.CARRIED_FILE).where(kept.CARRIED_FILE.is_not(None))
    old_messages = select(messages.c.id).where(
        messages.c.at < cutoff, messages.c.run_id.is_(None) | messages.c.run_id.not_in(open_runs)
    )
    return {
        "inbox": select(inbox.c.id).where(
            inbox.c.received_at < cutoff,
            inbox.c.state.not_in(UNANSWERED),
            inbox.c.id.not_in(kept.INBOX),
        ),
        "outbox": select(outbox.c.id).where(
            outbox.c.settled_at < cutoff,
            outbox.c.key.not_in(live_cards),
            outbox.c.id.not_in(kept.OUTBOX),
        ),
        "message": old_messages.where(messages.c.id.not_in(kept.MESSAGES)),
        _KEPT_MESSAGE: old_messages.where(messages.c.in_chat),
        "approval": select(approvals.c.id).where(approvals.c.settled_at < cutoff),
        "change": select(changes.c.id).where(
            changes.c.at < cutoff, changes.c.state.not_in(("pending", "undoing"))
        ),
        "file": select(files.c.id).where(
            files.c.at < cutoff,
            files.c.id.not_in(kept.FILES),
            files.c.id.not_in(kept.PICTURES),
            files.c.id.not_in(select(invoices.c.file_id)),
            files.c.id.not_in(still_offered),
            files.c.id.not_in([file for _card, file in lineage.attached_to_drafts(tx)]),
        ),
        "task": select(tasks.c.id).where(tasks.c.ended_at < cutoff, tasks.c.id.not_in(kept.TASKS)),
        "followup": select(followups.c.id).where(followups.c.settled_at < cutoff),
        "gap": select(gaps.c.id).where(gaps.c.at < cutoff),
        "journal": select(journal.c.id).where(journal.c.at < cutoff),
        _SUPPLY: select(supplies.c.id).where(supplies.c.run_id.in_(old_runs)),
    }
