"""From a routine to the order for one task: who does it, with which tools and which brief."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from bot.agent import toolbox
from bot.agent.tool import NOTHING_TO_ADD, Agents
from bot.features.routines import files
from bot.features.routines.files import Routine
from bot.features.team import agents
from bot.features.team.agents import IVY_AT_WORK, Profile, Right
from bot.features.team.tasks import Order
from config.core import Tx
from config.errors import UserError
from config.home import IDENTITY_FILES, Home
from config.i18n import _
from config.providers import Tier

PURPOSE = "routine"

_IVY = Profile(
    name=IVY_AT_WORK,
    role="carries out a routine",
    tools=("list_files", "read_file", "write_file", "use_skill"),
    tier=Tier.FAST,
    text="",
)
# "remember" and "forget" are ordinary words too, so alone they count only if written as code.
_TOOL_NAME = re.compile(r"(?<![\w./=-])\w+_\w+(?![\w/-]|\.\w)|(?<=`)\w+(?=`)|\w+(?=\()")
_WRITING = {"write_file", "run_command", "make_chart", "make_image"}


def agent_for(tx: Tx, file: str, routine: Routine) -> Profile:
    """Return the routine's agent. Raises UserError if it is missing or lacks a declared tool."""
    known = [files.IVY, *agents.specialists(tx.home)]
    if routine.agent not in known:
        advice = _("{path} names an agent that does not exist. Choose from: {names}.")
        raise UserError(advice.format(path=files.path(file), names=", ".join(known)))
    profile = _IVY if routine.agent == files.IVY else agents.load(tx.home, routine.agent)
    tools = tools_of(tx, profile)
    if lacking := [name for name in routine.calls if name not in tools]:
        raise _lacks(file, lacking[0][:40], tools)
    return profile


def _lacks(file: str, tool: str, own: Sequence[str]) -> UserError:
    advice = _("{path} needs {tool}, but its agent has only these: {names}.")
    names = ", ".join(own) or _("none")
    return UserError(advice.format(path=files.path(file), tool=tool, names=names))


def tools_of(tx: Tx, profile: Profile) -> tuple[str, ...]:
    """Return the names of the tools that this agent has on a routine."""
    ivys_own = (each.name for each in toolbox.declared(tx, Agents.ROUTINE))
    runs_skills = {"use_skill", "run_command"} <= set(profile.tools)
    return (
        *profile.tools,
        *(ivys_own if profile is _IVY else ("ask_owner",)),
        *(["run_skill"] if runs_skills else []),
    )


def order(tx: Tx, file: str, routine: Routine, due_at: datetime) -> Order:
    profile = agent_for(tx, file, routine)
    is_ivy = profile is _IVY
    own = {
        "budget": routine.budget,
        "tier": routine.tier or profile.tier,
        "text": _identity(tx.home) if is_ivy else profile.text,
    }
    return Order(
        profile.model_copy(update=own),
        _brief(tx, file, routine, due_at),
        routine.budget,
        outside=False,  # The owner wrote the file, asked for it or tapped for it.
        purpose=PURPOSE,
        reviewed=routine.is_reviewed,
    )


def _identity(home: Home) -> str:
    texts = (home.read(name).strip() for name in (*IDENTITY_FILES, *home.context_files()))
    return "\n\n".join(filter(None, texts))


def _brief(tx: Tx, file: str, routine: Routine, due_at: datetime) -> str:
    silence = f"If there is nothing to report, answer only {NOTHING_TO_ADD}"
    parts = [
        _("Routine {name}").format(name=files.name_of(file)),
        routine.brief,
        routine.results and f"Done when: {routine.results}",
        routine.files and f"Write these files: {', '.join(routine.files)}",
        routine.calls and f"Call these tools: {', '.join(routine.calls)}",
        "Always end with a message." if routine.message == "always" else silence,
        f"Due {tx.local(due_at):%A %Y-%m-%d %H:%M}, begun {tx.local():%A %Y-%m-%d %H:%M}, "
        f"{tx.settings.timezone.key}.",
    ]
    return "\n\n".join(part for part in parts if part)


def check_tools(tx: Tx, file: str, routine: Routine) -> None:
    """Raise UserError if a tool that the routine declares or names is lacking or not connected."""
    own = tools_of(tx, agent_for(tx, file, routine))
    every = (*toolbox.callable_in_chat(tx), *toolbox.granted(tx, get_args(Right)))
    known = {tool.name: tool for tool in every}
    named = _TOOL_NAME.findall(f"{routine.brief}\n{routine.results}")
    needed = [name for name in (*routine.calls, *named) if name in known]
    if routine.files and _WRITING.isdisjoint(own):
        needed.append("write_file")
    for name in needed:
        if name not in own:
            raise _lacks(file, name, own)
        if not known[name].needs(tx.settings):
            advice = _("{path} needs {tool}, which is not connected. Run `ivy setup`.")
            raise UserError(advice.format(path=files.path(file), tool=name))
