"""What a turn's prompt says of the to-dos."""

from bot.agent.prompt_hook import MOST_LISTED, PromptPart, PromptState
from bot.features.todos import todos
from bot.features.todos.todos import TodoState
from bot.memory.lines import marked
from config.tables import TodoRow


def part(state: PromptState) -> PromptPart:
    rows = _listed(state)
    old, new = state.split(rows)
    # One that is ticked off gives no place in the cached part to the next, so that goes in <now>.
    places = sum(row.state == TodoState.DONE for row in old)
    waiting = [row for row in rows if row.state == TodoState.OPEN and row not in old]
    new += [row for row in waiting if row not in new][:places]
    new += filter(state.hides, old)
    settled = [row for row in old if not state.hides(row)]
    now = [_line(state, row) for row in new if row.state == TodoState.OPEN]
    if any(row not in new for row in waiting):
        now.append("There are more to-dos.")
    now += [_line(state, row, "Done") for row in settled if row.state == TodoState.DONE]
    return PromptPart(settled=[_line(state, row) for row in settled], now=now)


def _listed(state: PromptState) -> list[TodoRow]:
    """Return the open ones and, so that the cache holds, those ticked off since the handover."""
    tx, since = state.tx, state.handed_over
    done = [row for row in todos.done_since(tx, since) if row.created_at <= since] if since else []
    rows = [*todos.open_ones(tx, 3 * MOST_LISTED), *done]
    return sorted(rows, key=lambda row: (row.rank is None, row.rank, row.id))


def _line(state: PromptState, row: TodoRow, label: str = "") -> str:
    label = label or (f"Priority {row.rank}" if row.rank else "To-do")
    if state.hides(row):
        return state.handle(f"{label}: #{row.id}", row.text, "list_todos")
    return f"{label}: {marked(todos.line(row), row.outside)}"
