"""Whatever was still to happen in a backup may have happened since, so it is set aside."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import select

from bot.agent import conversation, runs
from bot.agent.cards import board
from bot.agent.feature import features
from bot.agent.incoming import InputState
from bot.backup import nightly
from bot.memory.forgetting import catalogue
from bot.pipeline import queue
from bot.scheduler import jobs
from bot.scheduler.duty import CatchUp
from config import tables
from config.core import Row, Tx
from config.i18n import _, moment, shortened
from config.tables import changes, inbox
from guard import approvals, outbox, timekeeping
from guard.approvals import UNDECIDED, Stage
from guard.outbox import settle
from guard.outcomes import Skipped

_REASON = "restored"
_MOST_LINES = 15


def set_aside(tx: Tx, made_at: datetime) -> list[str]:
    """Returns lines of Markdown that say what was."""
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


def _unsettled(tx: Tx) -> Sequence[Row]:
    return tx.rows(select(tables.outbox).where(tables.outbox.c.settled_at.is_(None)))
