"""Erasing rows, for retention and for a forgetting that is decided."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Table, Text, cast, or_, select

from bot.agent.incoming import UNANSWERED, InputState
from bot.memory import export
from bot.memory.forgetting import catalogue, ledger, lineage, scrub
from bot.memory.forgetting.catalogue import batches, having, ids, rows_of, without_reasoning
from bot.memory.forgetting.writes import GONE, Forget
from bot.memory.search import index
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Tx
from config.i18n import _
from config.tables import inbox, messages, outbox, parts, sources
from config.tables.base import metadata
from config.tables.memory import forgettings, journal, memories, ratings, supplies
from guard import approvals, audit
from guard.approvals import UNDECIDED, Stage
from guard.outbox import settle
from guard.outcomes import Skipped
from guard.payloads import Message, Revision, message_of

PREVIOUS_PROFILE = "USER.previous.md"
"""A file of Ivy's making. Its name is its reference."""
KEPT = "kept:"
"""Before a reference in the ledger: the row was spared, and a repeat has to spare it too."""
_NAMING = (sources.c.derived, sources.c.source, supplies.c.ref, ratings.c.subject)


def forget(tx: Tx, refs: Collection[str]) -> None:
    """Files change before the commit: if it never comes, all of this is done again."""
    ledger.note(tx.home, tx.mark("instance"), [refs])
    jobs.give_back_all(tx)  # A running job may have read the text, so it starts over.
    for record in catalogue.records(tx):
        if record.on_forget:
            record.on_forget(tx, refs)
    erase(tx, refs)
    drop_reasoning(tx)
    forgetting_id = tx.insert(forgettings, at=tx.now, refs=sorted(refs))
    audit.record(tx, "owner", "forgot", f"forgetting:{forgetting_id}")
    if PREVIOUS_PROFILE in refs:
        (tx.home.path / PREVIOUS_PROFILE).unlink(missing_ok=True)
    sent = set(map(str, ids(refs, "outbox")))
    for download in (tx.home.path / "downloads").glob("*-*"):
        if download.name.partition("-")[0] in sent and download.is_file():
            download.unlink(missing_ok=True)
    export.refresh(tx)
    scrub.request(tx)


def repeat(tx: Tx, refs: Collection[str]) -> None:
    """Forget again, in a restored database, what a row of `forgettings` names.

    Call it before anything new is stored there, which could take one of the ids. The bytes go
    with `scrub.attempt`, or when Ivy next runs.
    """
    kept = {ref.removeprefix(KEPT) for ref in refs if ref.startswith(KEPT)}
    forget(tx, lineage.close(tx, refs, lambda new, found: kept))


def erase(tx: Tx, refs: Collection[str]) -> None:
    """Leave none of the text of these rows. Rows that are gone already do no harm."""
    with tx.as_owner():
        index.remove(tx, refs)
        _call_off(tx, refs)
        _unlink_entries(tx, ids(refs, "memory"))
        _unlink_files(tx, set(ids(refs, "file")))
        _blank_outbox(tx, refs)
        for record in catalogue.forgettable(tx).values():
            table, row_ids = record.table, ids(refs, record.kind)
            if record.blank is None:
                drop(tx, table, row_ids)
                continue
            for some in batches(row_ids):
                tx.change(table.update().where(table.c.id.in_(some)).values(**record.blank))
        _leave_conversation(tx, ids(refs, "message"))
        for column in _NAMING:
            for names in batches(refs):
                tx.change(column.table.delete().where(column.in_(names)))


def drop(tx: Tx, table: Table, row_ids: Sequence[int]) -> None:
    """Delete rows with those that cannot be without them. Others lose their link."""
    pointing = [
        key.parent
        for other in metadata.tables.values()
        for key in other.foreign_keys
        if key.column.table is table
    ]
    for some in batches(row_ids):
        for column in pointing:
            other = column.table
            if column.nullable:
                tx.change(other.update().where(column.in_(some)).values({column.name: None}))
            else:
                tx.change(other.delete().where(column.in_(some)))
        tx.change(table.delete().where(table.c.id.in_(some)))


def drop_reasoning(tx: Tx, *where: ColumnElement[bool]) -> None:
    """Remove what models have thought. No card shows it, and it may retell anything."""
    thinking = cast(messages.c.data, Text).contains('"reasoning"')
    for row in tx.rows(select(messages.c.id, messages.c.data).where(thinking, *where)):
        tx.update(messages, row.id, data=without_reasoning(row.data))


def _call_off(tx: Tx, refs: Collection[str]) -> None:
    """Cancel whatever among `refs` waits to be answered, approved or sent."""
    for row in rows_of(tx, refs, "inbox", "id", "state"):
        if row.state in UNANSWERED:
            tx.update(inbox, row.id, state=InputState.DROPPED)
    for row in rows_of(tx, refs, "approval"):
        approvals.move(tx, row, (*UNDECIDED, Stage.APPROVED), Stage.DISCARDED, actor="forgetting")
    for row in rows_of(tx, refs, "outbox"):
        if not row.settled_at:
            settle(tx, row, Skipped("forgotten"))
            tx.update(outbox, row.id, carrier_id=None, expires_at=tx.now)


def _blank_outbox(tx: Tx, refs: Collection[str]) -> None:
    for row in rows_of(tx, refs, "outbox"):
        if row.action == Message.action:
            was = message_of(row)
            kept = {"aside": was.aside, "revisions": was.revisions}
            blank = Message(text=_("[forgotten]"), title=GONE, recorded=True, alone=True, **kept)
            tx.update(outbox, row.id, payload=blank.stored(), subject=None)
        elif row.action != Revision.action:
            tx.update(outbox, row.id, action=Forget.action, payload=Forget(title=GONE).stored())
    drop(tx, parts, [row.id for row in having(tx, parts.c.outbox_id, ids(refs, "outbox"), "id")])


def _leave_conversation(tx: Tx, message_ids: Sequence[int]) -> None:
    """Take steps out of the conversation, except a result whose call stays."""
    going = set(message_ids)
    rows = having(tx, messages.c.id, going, "id", "parent_id")
    for some in batches(row.id for row in rows if not row.parent_id or row.parent_id in going):
        tx.change(messages.update().where(messages.c.id.in_(some)).values(in_chat=False))


def _unlink_entries(tx: Tx, entry_ids: Sequence[int]) -> None:
    if not (going := set(entry_ids)):
        return
    after = dict(map(tuple, having(tx, memories.c.id, going, "id", "replaced_by")))
    for row in having(tx, memories.c.replaced_by, going, "id", "replaced_by"):
        newer, ahead = row.replaced_by, dict(after)
        while newer in going:
            newer = ahead.pop(newer, None)
        tx.update(memories, row.id, replaced_by=newer)
    for some in batches(going):
        naming = or_(*(cast(journal.c.used, Text).contains(str(entry)) for entry in some))
        for row in tx.rows(select(journal.c.id, journal.c.used).where(naming)):
            if going.intersection(row.used):
                tx.update(journal, row.id, used=sorted(set(row.used) - going))


def _unlink_files(tx: Tx, going: set[int]) -> None:
    if not going:
        return
    showing = select(messages.c.id, messages.c.data)
    for row in tx.rows(showing.where(cast(messages.c.data, Text).contains('"pictures"'))):
        if going.intersection(pictures := row.data.get("pictures", ())):
            left = [picture for picture in pictures if picture not in going]
            tx.update(messages, row.id, data={**row.data, "pictures": left})
    for job in jobs.unfinished(tx):
        if job.arguments.get("file_id") in going:
            jobs.end(tx, job, JobState.SKIPPED, "forgotten")
