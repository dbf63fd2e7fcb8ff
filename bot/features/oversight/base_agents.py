"""A base agent is a file in `agents/base/`. Without the file it is off. It has no tools."""

from collections.abc import Container

from pydantic import BaseModel, ConfigDict, Field

from bot.features.team import agents
from bot.readers import front_matter
from config.core import Tx
from config.errors import UserError
from config.home import Home
from config.tables.team import tasks
from guard import outbox
from guard.text import literal


class BaseAgent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    role: str
    daily_budget: agents.Dollars = Field(0.1, ge=0)
    text: str


def is_on(tx: Tx, name: str) -> bool:
    return (tx.home.path / _path(name)).is_file()


def read(home: Home, path: str) -> BaseAgent:
    fields, text = front_matter.split(home.read(path), path)
    return front_matter.validated(BaseAgent, fields, path, text=text)


def load(tx: Tx, name: str) -> BaseAgent | None:
    """Return the agent, or None if it is off. A mistake in its file is reported to the owner."""
    if not is_on(tx, name):
        return None
    try:
        return read(tx.home, _path(name))
    except UserError as error:
        outbox.alert(tx, f"base:{name}", f"⚠️ {literal(str(error))}")
        return None


def private_agents(tx: Tx) -> list[str]:
    """Return the agents whose transcripts are private. A broken file may have said so."""
    everyone = agents.everyone(tx.home).items()
    return [name for name, each in everyone if isinstance(each, UserError) or each.private]


def is_private(tx: Tx, agent: str, task_id: int | None, private: Container[str]) -> bool:
    """True if a run's transcript is private. A review is if the work that it quotes is."""
    if agent in private or not task_id:
        return agent in private
    task = tx.find(tasks, id=task_id)
    return not task or task.agent in private or bool(task.specialist.get("private"))


def _path(name: str) -> str:
    return f"agents/base/{name}.md"
