"""Fitting a restored database to the present: what stays spent, and what is set aside."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import select

from bot.agent import conversation, runs
from bot.agent.cards import board
from bot.agent.feature import features
from bot.agent.incoming import InputState
from bot.agent.runs import MAIN_AGENT
from bot.backup import nightly
from bot.backup.archive import Manifest
from bot.backup.loading import LiveData
from bot.memory.forgetting import catalogue
from bot.pipeline import queue
from bot.scheduler import jobs
from bot.scheduler.duty import CatchUp
from config import mark_names, tables
from config.core import Tx
from config.i18n import _, moment, shortened
from config.tables import OutboxRow, RunRow, changes, charges, inbox, marks
from guard import approvals, budget, outbox, timekeeping
from guard.approvals import UNDECIDED, Stage
from guard.outbox import settle
from guard.outcomes import Skipped

_REASON = "restored"
_MOST_LINES = 15


def carry_over(tx: Tx, present: LiveData, wanted: Manifest) -> None:
    _spending(tx, present, min(budget.bounds(tx, "monthly")[0], wanted.made_at))
    if wanted.instance and present.instance == wanted.instance:
        for record in catalogue.records(tx):
            if record.carry_over:
                record.carry_over(tx, present)
        for mark in present.rows(marks, "*", marks.c.name.startswith(mark_names.LISTENING)):
            tx.set_mark(mark.name, mark.value)


def _spending(tx: Tx, present: LiveData, since: datetime) -> None:
    """Copy the charges, matched by time and item since the ids may be another database's."""
    known = defaultdict(list)
    for row in tx.rows(select(charges).where(charges.c.at >= since).order_by(charges.c.id)):
        known[row.at, row.item].append(row.id)
    today = tables.runs.c.started_at >= budget.bounds(tx, "daily")[0]
    of_agents = {
        run.id: run
        for run in present.rows(tables.runs, "*", today, tables.runs.c.agent != MAIN_AGENT)
    }
    for row in present.rows(charges, "*", charges.c.at >= since):
        values = {name: value for name, value in row._asdict().items() if not name.endswith("id")}
        if same := known[row.at, row.item]:  # It may have been settled since.
            tx.update(charges, same.pop(0), **values)
        else:
            run = of_agents.get(row.run_id)
            tx.insert(charges, **values, run_id=_receipt(tx, run) if run else None)


def _receipt(tx: Tx, run: RunRow) -> int:
    """Copy a run without its transcript, since an agent's own daily cap counts by its runs."""
    if same := tx.find(tables.runs, agent=run.agent, started_at=run.started_at):
        return int(same.id)
    kept = {name: getattr(run, name) for name in ("agent", "tier", "background", "started_at")}
    ended = {"ended_at": run.ended_at or tx.now, "outcome": run.outcome or "stopped"}
    return int(tx.insert(tables.runs, **kept, **ended, handover_id=0))


def set_aside(tx: Tx, made_at: datetime) -> list[str]:
    """Cancel what was pending, which may have happened since. Returns Markdown lines on it."""
    unsent = len(_unsettled(tx))
    cards = [*approvals.undecided(tx), *approvals.under_way(tx)]
    kinds = (
        [_("Card: {text}").format(text=board.title(card)) for card in cards],
        [*_input(tx)],
        *([*(it.on_restore(tx, made_at) or ())] for it in catalogue.records(tx) if it.on_restore),
        [_("Messages and changes that were waiting to go out: {count}").format(count=unsent)]
        * bool(unsent),
    )
    _start_from_now(tx)
    _close_outbox(tx)  # Last, since the others add to it.
    return [line for lines in kinds for line in shortened(lines, _MOST_LINES)]


def _input(tx: Tx) -> Iterator[str]:
    unanswered = [*queue.waiting(tx)]
    for row in unanswered:
        tx.update(inbox, row.id, state=InputState.DROPPED)
    if turn := runs.open_turn(tx):
        unanswered[:0] = tx.rows(select(inbox).filter_by(run_id=turn.id))
        runs.end(tx, turn.id, "stopped")
        conversation.note_stopped(tx, turn.id)
    for row in unanswered:
        yield _("Your message of {when}").format(when=moment(tx.local(row.sent_at)))


def _start_from_now(tx: Tx) -> None:
    for job in jobs.unfinished(tx):
        jobs.give_back(tx, job, crashed=False)
        jobs.end(tx, job, jobs.JobState.SKIPPED, _REASON)
    for duty in (duty for feature in features(tx) for duty in feature.duties):
        if isinstance(duty, CatchUp):
            tx.set_mark(duty.mark, tx.now.isoformat())
    tx.set_mark(nightly.FAILING, None)
    tx.set_mark(timekeeping.MARK, None)  # The backup's age is no jump of the clock.


def _close_outbox(tx: Tx) -> None:
    for card in (*approvals.undecided(tx), *approvals.under_way(tx)):
        approvals.move(tx, card, (*UNDECIDED, Stage.APPROVED), Stage.DISCARDED, actor="restore")
        outbox.revise(tx, f"approval:{card.id}", _("Set aside by a restore."))
    under_way = changes.update().where(changes.c.state.in_(("pending", "undoing")))
    tx.change(under_way.values(state="failed"))
    unsettled = tables.outbox.c.settled_at.is_(None)
    tx.change(tables.outbox.update().where(unsettled).values(carrier_id=None))
    for row in _unsettled(tx):
        settle(tx, row, Skipped(_REASON))


def _unsettled(tx: Tx) -> Sequence[OutboxRow]:
    return tx.rows(select(tables.outbox).where(tables.outbox.c.settled_at.is_(None)))
