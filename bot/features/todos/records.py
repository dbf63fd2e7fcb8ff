"""The records of to-dos."""

from sqlalchemy import select

from bot.agent.record import Comparison, LiveDatabase, Record
from bot.features.todos.todos import TodoState
from config.core import Tx
from config.i18n import _
from config.tables import todos

_EXCERPT = 100


def _compare(tx: Tx, live: LiveDatabase) -> Comparison:
    """Return the open to-dos now and in a backup, for the preview of a restore."""
    is_open = todos.c.state == TodoState.OPEN
    now = [row.text[:_EXCERPT] for row in live.rows(todos, "text", is_open)]
    then = [row.text[:_EXCERPT] for row in tx.rows(select(todos).where(is_open))]
    return Comparison(now, then, _("To-dos that vanish:"), _("To-dos that come back:"))


RECORDS = (
    Record(
        "todo",
        todos,
        "text",
        "state",
        noun=lambda: _("To-do"),
        own=True,
        open_work=True,
        dictated=True,
        rewordable=True,
        compare=_compare,
        by_owner=~todos.c.outside,
    ),
)
