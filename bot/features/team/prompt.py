"""What a turn's prompt says of the team."""

from bot.agent.promises import Promise
from bot.agent.prompt_hook import PromptPart, PromptState
from bot.features.team import agents, tasks
from bot.memory.lines import marked
from config.core import Tx
from config.tables.team import TaskRow

_DELEGATING = (
    "- Use the cheapest that will do: tool, skill, specialist. Keep for yourself people, "
    "priorities and decisions across fields. Specialists: {roster}."
)


def part(state: PromptState) -> PromptPart:
    roster = agents.roster(state.tx.home)
    now = [_line(state, task) for task in state.once(tasks.open_ones)]
    return PromptPart(roster and _DELEGATING.format(roster=roster), now=now)


def _line(state: PromptState, task: TaskRow) -> str:
    known = f"Task #{task.id} ({task.agent}, {task.state})"
    if state.hides(task):
        waits = " waits for the owner's answer, to be passed on with answer_task"
        return state.handle(known + waits if task.question else known, task.brief)
    text = f"{known}: {tasks.headline(task.brief)}"
    if task.question:
        text += f"\nIt asks, for answer_task: {marked(task.question, task.outside)}"
    return text


def promises(tx: Tx) -> list[Promise]:
    return [Promise("", is_task=True)] if tasks.open_ones(tx) else []
