"""Forgetting, once it is decided."""

from collections.abc import Collection

from bot.memory import export
from bot.memory.forgetting import catalogue, ledger, lineage, removal, scrub
from bot.memory.forgetting.catalogue import ids
from bot.scheduler import jobs
from bot.scheduler.jobs import JobState
from config.core import Tx
from config.tables.memory import forgettings
from guard import audit

PREVIOUS_PROFILE = "USER.previous.md"
"""A file of Ivy's making. Its name is its reference."""
KEPT = "kept:"
"""Before a reference in the ledger: the row was spared, and a repeat has to spare it too."""


def forget(tx: Tx, refs: Collection[str]) -> None:
    """Files change before the commit: if it never comes, all of this is done again."""
    ledger.note(tx.home, tx.mark("instance"), [refs])
    for job in jobs.unfinished(tx):
        if job.state == JobState.RUNNING:  # It may have read the text, so it starts over.
            jobs.give_back(tx, job, crashed=False)
    for record in catalogue.records(tx):
        if record.on_forget:
            record.on_forget(tx, refs)
    removal.erase(tx, refs)
    removal.drop_reasoning(tx)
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
