"""Agents are files: `agents/NAME.md`, and further knowledge in `agents/NAME/*.md`."""

import re
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.agent.runs import agent_title
from bot.readers import front_matter
from config.errors import UserError
from config.home import Home
from config.i18n import _, number
from config.providers import Tier

REVIEWER = "ada"
IVY_AT_WORK = "ivy (routine)"
"""Ivy as the agent of a task. Runs under her plain name are the turns of the conversation."""
LONGEST = 40_000

Right = Literal[
    "list_files",
    "read_file",
    "write_file",
    "run_command",
    "make_chart",
    "make_image",
    "use_skill",
    "search_web",
    "read_page",
    "search_mail",
    "read_mail",
    "list_events",
]
"""All that a file can grant. None of it changes anything outside the task's own folder."""

_NAME = re.compile(r"[a-z][a-z0-9-]{0,29}")
# Runs and lessons are filed under an agent's name, and Ivy's own have these.
_TAKEN = (
    "base",
    "inbox",
    "watch",
    "followups",
    "operations",
    "security",
    "staffing",
    "supervisor",
    "ivy",
    "briefing",
    "embedding",
    "handover",
    "invoice",
    "setup",
    "summary",
    "upkeep",
)


Lower = BeforeValidator(lambda value: str(value).strip().lower())
Dollars = Annotated[float, Field(le=1000), BeforeValidator(lambda value: str(value).strip("$ "))]


def _listed(value: object) -> object:
    return re.findall(r"[^\s,]+", value) if isinstance(value, str) else value


class Profile(BaseModel):
    """An agent's file, parsed. It is stored with each task, so only add optional fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    role: str = Field(min_length=1, max_length=120)
    tools: Annotated[tuple[Right, ...], BeforeValidator(_listed)] = ()
    tier: Annotated[Tier, Lower] = Tier.STANDARD
    steps: int = Field(12, ge=1, le=20)
    budget: Dollars = Field(0.5, gt=0)
    """For one task."""
    private: bool = False
    """The base agents may read its receipts, but neither its transcripts nor its files."""
    text: str
    """Stance and knowledge."""

    @property
    def title(self) -> str:
        return agent_title(self.name)


def normalised(name: str) -> str:
    return name.strip().lower()


def files(home: Home) -> dict[str, str]:
    """Return the path of each agent's file, by name."""
    found = (path for path in home.agents.glob("[!.]*.[mM][dD]") if path.is_file())
    return {path.stem.lower(): f"agents/{path.name}" for path in sorted(found)}


def specialists(home: Home) -> list[str]:
    """Return the names of the agents that take tasks, which are all but the reviewer."""
    return [name for name in files(home) if name != REVIEWER]


def load(home: Home, name: str) -> Profile:
    known, name = files(home), normalised(name)
    if name not in known:
        text = _("There is no such agent. These exist: {names}.")
        raise UserError(text.format(names=", ".join(known) or _("none")))
    more = sorted((home.path / known[name]).with_suffix("").glob("[!.]*.[mM][dD]"))
    knowledge = tuple(home.read(str(path.relative_to(home.path))) for path in more)
    return parse(name, home.read(known[name]), known[name], knowledge)


@lru_cache(64)
def parse(name: str, text: str, path: str, knowledge: tuple[str, ...] = ()) -> Profile:
    if not _NAME.fullmatch(name) or name in _TAKEN:
        advice = _("Give {path} another name: letters, digits and hyphens, and none of Ivy's own.")
        raise UserError(advice.format(path=path))
    if len(text) + sum(map(len, knowledge)) > LONGEST:
        advice = _("{path} and its knowledge hold more than {limit} characters. Shorten them.")
        raise UserError(advice.format(path=path, limit=number(LONGEST)))
    fields, stance = front_matter.split(text, path)
    whole = "\n\n".join([stance, *knowledge])
    return front_matter.validated(Profile, fields, path, name=name, text=whole)


def everyone(home: Home) -> dict[str, Profile | UserError]:
    """Return each agent's profile, or the mistake in its file."""
    found: dict[str, Profile | UserError] = {}
    for name, path in files(home).items():
        try:
            found[name] = parse(name, home.read(path), path)
        except UserError as error:
            found[name] = error
    return found


def roster(home: Home) -> str:
    """List the specialists for Ivy's prompt.

    A broken file is named too, so that delegating to it tells what is wrong.
    """
    return "; ".join(
        f"{name} {each.role}" if isinstance(each, Profile) else name
        for name, each in everyone(home).items()
        if name != REVIEWER
    )
