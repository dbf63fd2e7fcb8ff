"""Whether a task holds private data, which decides if its requests take the symmetry test.

It is worked out from the task's transcripts, so it holds across rounds, reviews and restarts.
"""

from collections.abc import Collection, Container

from bot.agent import transcript
from bot.agent.transcript import StoredMessage
from bot.features.team import agents, folder, tasks
from bot.features.team.agents import IVY_AT_WORK
from bot.features.web.tools import PRIVATE_PAGE
from config.core import Tx
from config.errors import UserError
from config.settings import Settings
from config.tables import RunRow
from config.tables.team import TaskRow
from config.tables.team import tasks as tasks_table

_WEB_TOOLS = {"search_web", "read_page"}
_FOLDER_TOOLS = {
    "list_files",
    "read_file",
    "sum_file",
    "write_file",
    "run_command",
    "make_chart",
    "run_skill",
}
_SKILL_TOOLS = {"use_skill", "run_skill"}


def can_make_requests(tools: Collection[str], settings: Settings) -> bool:
    """True if somebody else can observe what an agent with these rights asks for."""
    return (
        "read_page" in tools
        or ("search_web" in tools and settings.search_provider != "off")
        or ("make_image" in tools and bool(settings.image_model))
    )


def task_can_make_requests(tx: Tx, task: TaskRow) -> bool:
    return can_make_requests(_rights(task), tx.settings)


def holds_private_data(tx: Tx, task: TaskRow) -> bool:
    """True once the specialist or its reviewer may have seen more than the brief and the web."""
    if task.agent == IVY_AT_WORK or not task_can_make_requests(tx, task):
        return True  # They are given memory, or lessons from any earlier task.
    if any(each.head.outside for each in tasks.instructions(tx, task)):
        return True
    # Any right that is not listed as harmless counts as reading private data.
    private = {*_rights(task), "run_skill", "sum_file"} - {*_WEB_TOOLS, "make_image", "use_skill"}
    if not folder.was_given_files(tx, task):
        private -= _FOLDER_TOOLS
    for run_id in tasks.runs_of(tx, task):
        for block in transcript.of_run(tx, run_id):
            called = {call.name for call in block.calls[: len(block.results)]}
            if called & private or any(map(_is_private_page, block.results)):
                return True
            if called & _WEB_TOOLS or (block.head.outside and not block.calls):
                private |= _SKILL_TOOLS  # From here on, a page may have chosen the owner's skill.
    return False


def _is_private_page(result: StoredMessage) -> bool:
    return list(PRIVATE_PAGE) in (result.data or {}).get("handles", ())


def _rights(task: TaskRow) -> set[str]:
    return {*task.specialist["tools"], *(task.reviewer or {}).get("tools", ())}


def private_agents(tx: Tx) -> list[str]:
    """Return the agents whose transcripts are private. A broken file may have said so."""
    everyone = agents.everyone(tx.home).items()
    return [name for name, each in everyone if isinstance(each, UserError) or each.private]


def is_private(tx: Tx, agent: str, task_id: int | None, private: Container[str]) -> bool:
    """True if a run's transcript is private. A review is if the work that it quotes is."""
    if agent in private or not task_id:
        return agent in private
    task = tx.find(tasks_table, id=task_id)
    return not task or task.agent in private or bool(task.specialist.get("private"))


def hides_run(tx: Tx, run: RunRow) -> bool:
    """True for a task's run that is private, going by the agents' files as they are now."""
    return bool(run.task_id) and is_private(tx, run.agent, run.task_id, private_agents(tx))
