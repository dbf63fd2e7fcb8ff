"""The to-dos in a briefing."""

from collections.abc import Iterable
from datetime import timedelta

from bot.agent.sections import Section, SectionItem, section_of
from bot.features.todos import todos
from config.core import Tx
from config.i18n import _
from config.tables import TodoRow

_PROPOSED = 3
_LINGERING = timedelta(days=7)


def sections(tx: Tx, evening: bool) -> list[Section]:
    """Return the priorities in the morning. In the evening, list all and propose tomorrow's."""
    if not evening:
        return [section_of(_("Priorities"), items(todos.priorities(tx)), numbered=True)]
    # What is left of the priorities, filled up with what has waited longest.
    still_open = todos.open_ones(tx)
    proposed, rest = still_open[:_PROPOSED], still_open[_PROPOSED:]
    lingering = [todo for todo in rest if tx.now - todo.created_at > _LINGERING]
    return [
        section_of(_("Still open"), items(todo for todo in rest if todo not in lingering)),
        section_of(_("To take up or drop: open for over a week"), items(lingering)),
        section_of(_("Proposed priorities for tomorrow"), items(proposed), numbered=True),
    ]


def items(rows: Iterable[TodoRow]) -> list[SectionItem]:
    return [(f"todo:{todo.id}", todo, todos.line(todo)) for todo in rows]
