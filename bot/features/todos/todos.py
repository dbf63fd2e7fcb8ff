"""Reads and changes the to-dos. They have no date, and those with a rank are the priorities."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from sqlalchemy import bindparam, func, select

from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import TodoRow, todos
from guard.text import literal

MOST_TODOS = 500
MOST_PRIORITIES = 10
LONGEST_TEXT = 500


class TodoState(StrEnum):
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


_OPEN = (
    select(todos)
    .where(todos.c.state == TodoState.OPEN)
    .order_by(todos.c.rank.is_(None), todos.c.rank, todos.c.id)
    .limit(bindparam("most"))
)


def open_ones(tx: Tx, limit: int = 10 * MOST_TODOS) -> Sequence[TodoRow]:
    """Return the open to-dos: the priorities by rank, then the rest, oldest first."""
    return tx.rows(_OPEN, most=limit)


def priorities(tx: Tx) -> list[TodoRow]:
    return [todo for todo in open_ones(tx, MOST_PRIORITIES) if todo.rank]


def done_since(tx: Tx, since: datetime) -> Sequence[TodoRow]:
    done = select(todos).where(todos.c.state == TodoState.DONE, todos.c.done_at >= since)
    return tx.rows(done.order_by(todos.c.id))


def by_id(tx: Tx, todo_id: int) -> TodoRow:
    if todo := tx.find(todos, id=todo_id, state=TodoState.OPEN):
        return todo
    raise UserError(_("There is no open to-do {id}. /todos lists them.").format(id=todo_id))


def add(tx: Tx, text: str, *, source: str, outside: bool) -> TodoRow:
    """Store a to-do and return it. `outside` marks a text that is not the owner's own words."""
    if not 0 < len(text.strip()) <= LONGEST_TEXT:
        raise UserError(
            _("A to-do needs a text of 1 to {count} characters.").format(count=LONGEST_TEXT)
        )
    if tx.value(select(func.count()).where(todos.c.state == TodoState.OPEN)) >= MOST_TODOS:
        full = _("There are {count} to-dos already, the most I keep. Close one first.")
        raise UserError(full.format(count=MOST_TODOS))
    todo_id = tx.insert(
        todos, text=text.strip(), outside=outside, state=TodoState.OPEN, created_at=tx.now
    )
    tx.derive(f"todo:{todo_id}", source)  # So that forgetting the source finds the to-do.
    return tx.get(todos, todo_id)


def close(tx: Tx, todo: TodoRow, state: TodoState) -> None:
    tx.update(todos, todo.id, state=state, rank=None, done_at=tx.now)


def set_priorities(tx: Tx, ranked: Sequence[TodoRow]) -> None:
    """Make these the priorities. Former ones stay as ordinary to-dos."""
    tx.change(todos.update().where(todos.c.rank.is_not(None)).values(rank=None))
    for position, todo in enumerate(ranked, 1):
        tx.update(todos, todo.id, rank=position)


def line(todo: TodoRow) -> str:
    return f"{literal(todo.text)} (#{todo.id})"


def numbered(rows: Sequence[TodoRow]) -> list[str]:
    return [f"{number}. {line(todo)}" for number, todo in enumerate(rows, 1)]


def listing(tx: Tx) -> str:
    """Return the answer to /todos in Markdown."""
    first = numbered(priorities(tx))
    rest = [f"- {line(todo)}" for todo in open_ones(tx) if not todo.rank]
    sections = ((_("Priorities"), first), (_("To-dos"), rest))
    blocks = ["\n".join([f"**{heading}**", *lines]) for heading, lines in sections if lines]
    return "\n\n".join(blocks) or _("There are no open to-dos.")
