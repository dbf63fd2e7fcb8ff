"""Could a run that has nothing but its primer pick up the work? Code checks, and repairs."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import func, select

from bot.agent.runs import MAIN_AGENT
from bot.memory import entries, handovers, lines, primer
from bot.memory.entries import Draft
from bot.memory.forgetting import catalogue
from bot.memory.journal import ENGINE, Line
from bot.memory.kinds import Kind, Progress, Trust
from bot.memory.upkeep import timing
from config.core import Tx
from config.i18n import _
from config.tables import audit as audit_table
from config.tables import runs
from config.tables.memory import JournalRow, MemoryRow, journal, memories
from guard import audit, outbox, payloads
from guard.text import literal

_CHECKED = "open_work_checked"
_LOOK_BACK = timedelta(days=30)
_LONGEST = 120  # So that three threads fit their room in the primer.
_MOST_REPORTED = 10


def repair(tx: Tx) -> None:
    _hand_over_the_rest(tx)
    threads = [(row, _open_thread(tx, row)) for row in _left_behind(tx)]
    carried = primer.recent(tx).refs
    if missing := [row for row, thread in threads if f"memory:{thread.id}" not in carried]:
        _report(tx, missing[-_MOST_REPORTED:])


def _hand_over_the_rest(tx: Tx) -> None:
    for run in handovers.background_runs_without(tx):
        handovers.from_receipt(tx, run)
    if handovers.has_gone_quiet(tx):
        handovers.close_conversation(tx)
    elif not tx.find(runs, agent=MAIN_AGENT, handover_id=None):  # No conversation will cover these.
        for run in handovers.conversation(tx):
            handovers.from_receipt(tx, run)


def _left_behind(tx: Tx) -> list[JournalRow]:
    """Open and stuck work that nothing holds on to. Each handover is looked at once.

    Threads go with every turn, so none is made from outside text. Such work has its episode.
    """
    recent = tx.rows(
        select(journal)
        .where(journal.c.kind == Line.HANDOVER, journal.c.at >= tx.now - _LOOK_BACK)
        .order_by(journal.c.id)
    )
    in_primer = max((row.id for row in recent if row.agent == MAIN_AGENT), default=None)
    finished = {n for row in recent if row.progress == Progress.DONE for n in row.used or ()}
    left = []
    for row in recent:
        if row.progress == Progress.DONE or row.author == ENGINE or row.id == in_primer:
            continue
        if row.outside:
            continue
        if not tx.find(audit_table, subject=f"journal:{row.id}", event=_CHECKED):
            audit.record(tx, timing.NAME, _CHECKED, f"journal:{row.id}")
            if not _is_taken_up(tx, row, finished):
                left.append(row)
    return left


def _is_taken_up(tx: Tx, handover: JournalRow, finished: set[int]) -> bool:
    """True if finished work used its episode, or a thread or an open item came of it."""
    made = entries.made_from(tx, [f"journal:{handover.id}"])
    began = tx.value(select(func.min(runs.c.started_at)).filter_by(handover_id=handover.id))
    meanwhile = began or handover.at, handover.at
    threads = select(memories.c.id).filter_by(kind=Kind.THREAD)
    trackers = (record.table.c for record in catalogue.records(tx) if record.open_work)
    return bool(
        made & finished
        or tx.value(threads.where(memories.c.id.in_(made)))
        or tx.value(threads.where(memories.c.created_at.between(*meanwhile)))
        or any(tx.value(select(it.id).where(it.created_at.between(*meanwhile))) for it in trackers)
    )


def _open_thread(tx: Tx, handover: JournalRow) -> MemoryRow:
    gist = lines.marked(handover.text, False, _LONGEST)
    text = f"Left {handover.progress} on {tx.local(handover.at):%Y-%m-%d}: {gist}"
    draft = Draft(text, Trust.INFERRED, timing.NAME, Kind.THREAD, at=handover.at)
    return entries.keep(tx, draft, [f"journal:{handover.id}"]).entry


def _report(tx: Tx, missing: Sequence[JournalRow]) -> None:
    heading = _("More work is open than I keep in view. Tell me if this still matters:")
    listed = "\n".join(f"- {literal(lines.marked(row.text, False, _LONGEST))}" for row in missing)
    outbox.post(
        tx,
        f"left_open:{missing[-1].id}",
        payloads.Kind.UNPROMPTED,
        payloads.Message(text=f"{heading}\n\n{listed}"),
        sources=[f"journal:{row.id}" for row in missing],
    )
