"""Whatever was still to happen in a backup may have happened since, so it is set aside."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import select

from bot.agent import conversation, runs
from bot.agent.cards import board
from bot.agent.incoming import InputState
from bot.backup import nightly
from bot.features.alerts import followups
from bot.features.oversight import weekly
from bot.features.reminders import reminders
from bot.features.routines import register
from bot.features.routines.night import items, nights
from bot.features.team import closing, tasks
from bot.pipeline import queue
from bot.scheduler import jobs
from config import mark_names, tables
from config.core import Row, Tx
from config.i18n import _, moment, shortened
from config.tables import changes, inbox, marks
from config.tables.routines import routines
from config.tables.watching import watches
from guard import approvals, outbox, timekeeping
from guard.approvals import UNDECIDED, Stage
from guard.outbox import settle
from guard.outcomes import Skipped
from guard.text import literal

_REASON = "restored"
_MOST_LINES = 15
_EXCERPT = 100
# How far mail, calendars and reminders had been looked at. Without them, a look starts from now.
_CURSORS = (mark_names.INBOX_CURSOR, mark_names.CALENDAR_HORIZON, mark_names.OVERDUE_JUDGED_UP_TO)


def set_aside(tx: Tx, made_at: datetime) -> list[str]:
    """Returns lines of Markdown that say what was."""
    unsent = len(_unsettled(tx))
    cards = [*approvals.undecided(tx), *approvals.under_way(tx)]
    kinds = (
        [_("Card: {text}").format(text=board.title(card)) for card in cards],
        [*_reminders(tx)],
        [*_input(tx)],
        [*_work(tx, made_at)],
        [_("Messages and changes that were waiting to go out: {count}").format(count=unsent)]
        * bool(unsent),
    )
    _start_from_now(tx)
    _close_outbox(tx)  # Last, since the others add to it.
    return [line for lines in kinds for line in shortened(lines, _MOST_LINES)]


def _reminders(tx: Tx) -> Iterator[str]:
    for row in reminders.upcoming(tx, until=tx.now):
        text = f"{literal(row.text[:_EXCERPT])} – {moment(tx.local(row.due_at))}"
        yield _("Reminder: {text}").format(text=text)
        reminders.move_on(tx, row)
    for row in followups.due(tx):
        yield _("Follow-up: {text}").format(text=followups.line(tx, row))
        tx.update(
            tables.heartbeat.followups, row.id, state=followups.State.UNCHECKED, settled_at=tx.now
        )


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


def _work(tx: Tx, made_at: datetime) -> Iterator[str]:
    for task in tasks.open_ones(tx):
        yield _("Task #{id}: {text}").format(id=task.id, text=literal(tasks.headline(task)))
        closing.close(tx, task, tasks.TaskState.STOPPED, _REASON)
    for job in jobs.unfinished(tx):
        jobs.give_back(tx, job, crashed=False)
        jobs.end(tx, job, jobs.JobState.SKIPPED, _REASON)
    for routine in tx.rows(select(routines).where(routines.c.due_at <= tx.now)):
        yield _("Routine: {text}").format(text=register.title(routine.file))
        tx.update(routines, routine.id, due_at=register.next_run(tx, routine.rule))
    if (night := nights.latest_span(tx)) and night.end > made_at:
        for item in items.at(items.ItemState.WAITING, items.everything(tx)):
            text = _("For the night: {text} (`/tonight retry {id}` lists it again)")
            yield text.format(text=items.title(item), id=item.id)
            items.change(tx, item, state=items.ItemState.BLOCKED)


def _start_from_now(tx: Tx) -> None:
    tx.set_mark(mark_names.BRIEFED_UNTIL, tx.now.isoformat())
    tx.set_mark(nightly.FAILING, None)
    tx.set_mark(timekeeping.MARK, None)  # The backup's age is no jump of the clock.
    tx.set_mark(mark_names.OWN_WORK_DAY, str(tx.local().date()))
    weekly.count_as_given(tx)
    for prefix in _CURSORS:
        tx.change(marks.delete().where(marks.c.name.startswith(prefix, autoescape=True)))
    tx.change(watches.update().values(read_at=None))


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
