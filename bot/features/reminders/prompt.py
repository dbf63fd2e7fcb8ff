"""What a turn is told of the reminders, and whether it has set one that was asked for."""

import re
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select

from bot.agent.promises import ClaimKind, Promise, UnmetRequest
from bot.agent.prompt_hook import MOST_LISTED, PromptPart, PromptState
from bot.features.reminders import reminders
from bot.memory.lines import marked
from bot.scheduler.schedule import Once, Recurring, ScheduleError, next_after
from bot.scheduler.times.phrases import parse_reminder
from config.core import Tx
from config.i18n import _
from config.refs import ids
from config.tables import CommitmentRow, commitments, sources
from guard.text import verbatim

_RECENT_BLOCKS = 8
_ASKS_FOR_REMINDER = re.compile(
    r"^(?:please |bitte )?(?:remind|erinnere?) (?=(?:me|mich) .*\Z)", re.I | re.M
)


def part(state: PromptState) -> PromptPart:
    coming = reminders.upcoming(state.tx, limit=2 * MOST_LISTED + 1)
    old, new = state.split(coming)
    listed = {row.id for row in (*old, *new)}
    new += [row for row in _recently_named(state) if row.id not in listed]
    now = [_line(state, row) for row in (*new, *filter(state.hides, old))]
    if len(coming) > len(listed):
        now.append("There are more reminders.")
    return PromptPart(settled=[_line(state, row) for row in old if not state.hides(row)], now=now)


def _line(state: PromptState, row: CommitmentRow) -> str:
    status = "" if row.state == reminders.ReminderState.SCHEDULED else f" ({row.state})"
    if state.hides(row):
        known = f"Reminder #{row.id} – {reminders.when(state.tx, row)}{status}"
        return state.handle(known, row.text, "list_reminders")
    return f"Reminder {marked(reminders.line(state.tx, row), row.outside)}{status}"


def _recently_named(state: PromptState) -> Sequence[CommitmentRow]:
    """Return the reminders that recently sent or quoted messages were about."""
    recent = [*state.earlier[-_RECENT_BLOCKS:], *state.own]
    sent = [f"outbox:{block.head.outbox_id}" for block in recent if block.head.outbox_id]
    if not sent:
        return []
    named = state.tx.rows(select(sources.c.source).where(sources.c.derived.in_(sent)))
    named_ids = ids((ref for (ref,) in named), "commitment")
    query = select(commitments).where(commitments.c.id.in_(named_ids))
    return state.tx.rows(query.order_by(commitments.c.due_at))


def promises(tx: Tx) -> list[Promise]:
    return [Promise(row.text, row.due_at, bool(row.rule)) for row in reminders.upcoming(tx)]


def unmet_request(tx: Tx, said: str, at: datetime) -> UnmetRequest | None:
    """Return a plain "remind me …" for whose time there is no reminder."""
    if not (asks := _ASKS_FOR_REMINDER.search(said)):
        return None
    request = said[asks.end() :]
    try:
        schedule, _subject = parse_reminder(request, tx.local(at))
    except ScheduleError:
        return None
    rows, zone = reminders.upcoming(tx), tx.settings.timezone
    if isinstance(schedule, Once):
        is_set = any(row.due_at == schedule.at for row in rows if not row.rule)
    else:  # A series can be spelled in many ways, so it is known by its next ring.
        known = (next_after(Recurring(row.rule), tx.now, zone) for row in rows if row.rule)
        is_set = next_after(schedule, tx.now, zone) in known
    command = verbatim(f"/remind {request}")
    advice = f"{_('To be reminded, send me this:')}\n{command}"
    return None if is_set else UnmetRequest(ClaimKind.REMINDER, advice)
