"""A base agent is a file in `agents/base/`. Without the file it is off. It has no tools."""

from pydantic import BaseModel, ConfigDict, Field

from bot.features.team import agents
from bot.readers import front_matter
from config.core import Tx
from config.errors import UserError
from config.home import Home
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


def _path(name: str) -> str:
    return f"agents/base/{name}.md"
