"""The day at a glance: what is due, waiting and held, the channels, and the spend."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import func, select

from bot.admin.console import params, routes
from bot.admin.console.pages import outbox as outbox_page
from bot.agent.cards import board
from bot.features.briefings import timetable
from bot.features.reminders import firing, reminders
from bot.features.routines import files as routine_files
from bot.features.routines import register
from bot.features.team import tasks
from bot.features.todos import todos
from bot.pipeline import reports
from config.core import Tx
from config.i18n import _
from config.tables import firings, outbox
from config.tables.routines import routines
from guard import approvals, budget
from guard.outcomes import OutboxState

_MOST = 8
_MOST_DUE = 20
_DAY = timedelta(days=1)


class Due(NamedTuple):
    at: datetime
    text: str
    outside: bool = False
    is_briefing: bool = False


def _today(tx: Tx, query: routes.Query) -> dict[str, Any]:
    cards, running = approvals.undecided(tx), tasks.open_ones(tx)
    asking = [task for task in running if task.state == tasks.TaskState.WAITING]
    asking += tasks.proposed(tx)
    is_held = outbox.c.settled_at.is_(None) & (outbox.c.state == OutboxState.HELD)
    held = tx.rows(outbox_page.ROWS.where(is_held).order_by(outbox.c.id).limit(_MOST))
    due = _due(tx)
    just_ticked = firings.c.id.in_(params.kept_in(query)) & (firings.c.state == "done")
    unticked = (firings.c.state == "open") | just_ticked
    return {
        "date": tx.local().date(),
        "activity": reports.activity(tx),
        "has_model": bool(tx.settings.tiers()),
        "due": [(tx.local(each.at).date(), each) for each in due[:_MOST_DUE]],
        "more_due": max(0, len(due) - _MOST_DUE),
        "unticked": firing.fired(tx, unticked, firings.c.due_at > tx.now - _DAY),
        "priorities": todos.priorities(tx),
        "waiting_count": len(cards) + len(asking),
        "cards": [(card, board.summary(card)) for card in cards[::-1][:_MOST]],
        "asking": asking[:_MOST],
        "running": [task for task in running if task not in asking],
        "headline": tasks.headline,
        "label": tasks.label,
        "held_count": tx.value(select(func.count()).where(is_held)),
        "held": [outbox_page.line(tx, row) for row in held],
        "outbox_summary": reports.outbox_summary(tx),
        "connections": reports.connections(tx),
        "quiet_hours": reports.quiet_hours(tx),
        "spending": [_spending(tx, period) for period in reversed(budget.PERIODS)],
    }


def _due(tx: Tx) -> list[Due]:
    """Return what is due until the end of tomorrow."""
    until = budget.bounds(tx, "daily")[1] + _DAY - timedelta(seconds=1)
    coming = reminders.upcoming(tx, until=until)
    due = [Due(row.due_at, row.text, row.outside) for row in coming]
    for briefing in timetable.due_between(tx, tx.now, until):
        due.append(Due(briefing.due_at, briefing.slot.label, is_briefing=True))
    for row in register.active(tx, routines.c.due_at <= until):
        due.append(Due(row.due_at, f"🔁 {routine_files.name_of(row.file)}"))
    return sorted(due)


def _spending(tx: Tx, period: budget.Period) -> dict[str, Any]:
    spent, _background = budget.spent(tx, budget.bounds(tx, period)[0])
    title = _("Spent today") if period == "daily" else _("This month")
    return {"title": title, "spent": spent, "cap": budget.cap(tx, period)}


ROUTES = [routes.page("today", _today)]
