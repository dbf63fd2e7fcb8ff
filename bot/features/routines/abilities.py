"""Checks that a routine's agent has the tools that the routine needs."""

import re
from typing import get_args

from bot.agent import toolbox
from bot.features.routines import files, orders
from bot.features.routines.files import Routine
from bot.features.team.agents import Right
from config.core import Tx
from config.errors import UserError
from config.i18n import _

# "remember" and "forget" are ordinary words too, so alone they count only if written as code.
_TOOL_NAME = re.compile(r"(?<![\w./=-])\w+_\w+(?![\w/-]|\.\w)|(?<=`)\w+(?=`)|\w+(?=\()")
_WRITING = {"write_file", "run_command", "make_chart", "make_image"}


def check(tx: Tx, file: str, routine: Routine) -> None:
    """Raise UserError if a tool that the routine declares or names is lacking or not connected."""
    own = orders.tools_of(tx, orders.agent_for(tx, file, routine))
    every = (*toolbox.callable_in_chat(tx), *toolbox.granted(tx, get_args(Right)))
    known = {tool.name: tool for tool in every}
    named = _TOOL_NAME.findall(f"{routine.brief}\n{routine.results}")
    needed = [name for name in (*routine.calls, *named) if name in known]
    if routine.files and _WRITING.isdisjoint(own):
        needed.append("write_file")
    for name in needed:
        if name not in own:
            advice = _("{path} needs {tool}, but its agent has only these: {names}.")
        elif not known[name].needs(tx.settings):
            advice = _("{path} needs {tool}, which is not connected. Run `ivy setup`.")
        else:
            continue
        names = ", ".join(own) or _("none")
        raise UserError(advice.format(path=files.path(file), tool=name, names=names))
