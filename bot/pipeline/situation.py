"""The time and the open objects, as a turn's prompt shows them.

Reminders and to-dos from before the last handover stand in the cached part of the prompt, and
<now> has what came since. A handover follows a pause or a compaction, when the cache is cold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from bot.agent.cards import board
from bot.agent.handles import Handle, own_words
from bot.agent.incoming import SAME_MOMENT
from bot.agent.inputs import as_outside, stamp
from bot.agent.tool import SHOWN
from bot.agent.transcript import Block
from bot.features.mail.writes import SendMail
from bot.features.reminders import reminders
from bot.features.team import commands as team
from bot.features.todos import todos
from bot.memory.lines import marked
from config.core import Row, Tx
from config.refs import ids
from config.tables import commitments, sources
from guard import approvals, pause
from guard.approvals import Stage

_LISTED = 10
_RECENT_BLOCKS = 8


@dataclass(frozen=True)
class Situation:
    settled: str
    now: str


def describe(
    tx: Tx,
    earlier: Sequence[Block],
    own: Sequence[Block],
    open_tasks: Sequence[Row],
    handed_over: datetime | None,
    *,
    tainted: bool,
) -> Situation:
    """Objects that hold outside text are named by handles, unless the turn is `tainted` anyway."""
    lines = _Lines(tx, None if tainted else own_words(own))
    return Situation(*_describe(lines, earlier, own, open_tasks, handed_over))


def without_outside_text(
    tx: Tx, earlier: Sequence[Block], own: Sequence[Block], open_tasks: Sequence[Row]
) -> str:
    return _describe(_Lines(tx, own_words(own)), earlier, own, open_tasks, None)[1]


@dataclass(frozen=True)
class _Lines:
    tx: Tx
    owners_words: str | None
    """Given if outside text is to be hidden."""

    def hides(self, row: Row) -> bool:
        return self.owners_words is not None and bool(row.outside)

    def _handle(self, known: str, words: str, tool: str = "") -> str:
        hidden = f"{known} (text hidden{tool and f'; see {tool}'})"
        return Handle(hidden, words).line(self.owners_words or "")

    def reminder(self, row: Row) -> str:
        state = "" if row.state == reminders.Status.SCHEDULED else f" ({row.state})"
        if self.hides(row):
            known = f"Reminder #{row.id} – {reminders.when(self.tx, row)}{state}"
            return self._handle(known, row.text, "list_reminders")
        return f"Reminder {marked(reminders.line(self.tx, row), row.outside)}{state}"

    def todo(self, row: Row, label: str = "") -> str:
        label = label or (f"Priority {row.rank}" if row.rank else "To-do")
        if self.hides(row):
            return self._handle(f"{label}: #{row.id}", row.text, "list_todos")
        return f"{label}: {marked(todos.line(row), row.outside)}"

    def card(self, row: Row) -> str:
        if self.hides(row):
            in_drafts = row.action == SendMail.action and self.tx.settings.mail_imap_url
            tool = "search_mail in:drafts" if in_drafts else ""
            return self._handle(f"Open card {row.id}: {row.action}", board.title(row), tool)
        line = f"Open card {row.id}: {marked(board.summary(row), row.outside)}"
        if row.state != Stage.EDITING:
            return line
        text = as_outside(board.for_model(row)) if row.outside else board.for_model(row)
        return f"{line}\nThe owner wants to change its text:\n{text}"

    def task(self, row: Row) -> str:
        if not self.hides(row):
            return team.for_prompt(row)
        known = f"Task #{row.id} ({row.agent}, {row.state})"
        if row.question:
            known += " waits for the owner's answer, to be passed on with answer_task"
        return self._handle(known, row.brief)


def _describe(
    lines: _Lines,
    earlier: Sequence[Block],
    own: Sequence[Block],
    open_tasks: Sequence[Row],
    handed_over: datetime | None,
) -> tuple[str, str]:
    tx = lines.tx
    coming = reminders.upcoming(tx, limit=2 * _LISTED + 1)
    old_reminders, new_reminders = _split(coming, handed_over)
    more = len(coming) > len(old_reminders) + len(new_reminders)
    listed = {row.id for row in (*old_reminders, *new_reminders)}
    named = _named_in(tx, [*earlier[-_RECENT_BLOCKS:], *own])
    new_reminders += [row for row in named if row.id not in listed]
    all_todos = _todos(tx, handed_over)
    old_todos, new_todos = _split(all_todos, handed_over)
    # One that is ticked off gives no place in the cached part to the next, so that goes in <now>.
    places = sum(row.state == todos.Status.DONE for row in old_todos)
    waiting = [r for r in all_todos if r.state == todos.Status.OPEN and r not in old_todos]
    new_todos += [row for row in waiting if row not in new_todos][:places]
    # A handle changes with the owner's words, so it is not worth caching.
    new_reminders += filter(lines.hides, old_reminders)
    new_todos += filter(lines.hides, old_todos)
    old_reminders, old_todos = (
        [row for row in rows if not lines.hides(row)] for rows in (old_reminders, old_todos)
    )

    settled = [*map(lines.reminder, old_reminders), *map(lines.todo, old_todos)]
    if settled:
        settled.insert(0, "Open since then, unless <now> says otherwise:")
    now = [*map(lines.reminder, new_reminders)]
    if more:
        now.append("There are more reminders.")
    now += [lines.todo(row) for row in new_todos if row.state == todos.Status.OPEN]
    if any(row.state == todos.Status.OPEN and row not in new_todos for row in waiting):
        now.append("There are more to-dos.")
    now += [lines.todo(row, "Done") for row in old_todos if row.state == todos.Status.DONE]
    now += map(lines.card, approvals.undecided(tx)[-_LISTED:])
    now += map(_under_way, approvals.under_way(tx))
    now += map(lines.task, open_tasks)
    if now and any(result.text.endswith(SHOWN) for step in own for result in step.results):
        now.insert(0, "As things stand after your calls below:")
    return "\n".join(settled), "\n".join(["<now>", *_moment(tx, own[0].head.at), *now, "</now>"])


def _under_way(card: Row) -> str:
    return f"Card {card.id} is approved, but not carried out yet."


def _moment(tx: Tx, asked_at: datetime) -> Iterator[str]:
    yield f"{tx.local():%A %Y-%m-%d %H:%M}, {tx.settings.timezone.key}"
    if tx.now - asked_at > SAME_MOMENT:
        yield (
            f"The message below was written on {stamp(tx, asked_at)}. Its time words count from "
            "then, in tools too, so pass them on unchanged. Set a reminder even if its time has "
            "passed: the tool tells the owner. For anything else that is too late, say so."
        )
    if pause.since(tx):
        yield (
            "You are paused: background work, sending and changes to mail and calendar wait for "
            "the owner's /resume."
        )


def _split(rows: Sequence[Row], handed_over: datetime | None) -> tuple[list[Row], list[Row]]:
    """The first few of those made before that time, and of the rest."""
    old = [row for row in rows if handed_over and row.created_at <= handed_over]
    return old[:_LISTED], [row for row in rows if row not in old][:_LISTED]


def _todos(tx: Tx, handed_over: datetime | None) -> list[Row]:
    """One that is ticked off keeps its place until the next handover, and so the cache holds."""
    done = todos.done_since(tx, handed_over) if handed_over else ()
    rows = [*todos.open_ones(tx, 3 * _LISTED), *(r for r in done if r.created_at <= handed_over)]
    return sorted(rows, key=lambda row: (row.rank is None, row.rank, row.id))


def _named_in(tx: Tx, recent: Sequence[Block]) -> Sequence[Row]:
    """The reminders that recently sent or quoted messages were about."""
    sent = [f"outbox:{block.head.outbox_id}" for block in recent if block.head.outbox_id]
    if not sent:
        return []
    named = tx.rows(select(sources.c.source).where(sources.c.derived.in_(sent)))
    named_ids = ids((ref for (ref,) in named), "commitment")
    query = select(commitments).where(commitments.c.id.in_(named_ids))
    return tx.rows(query.order_by(commitments.c.due_at))
