"""`ivy agents`."""

from argparse import Namespace

from bot.team import agents
from config import home as homes
from config.clock import SystemClock
from config.core import Core
from config.errors import Problem
from config.home import Home
from config.i18n import _, dollars


def main(options: Namespace) -> None:
    home = Core.open(Home.locate(), SystemClock()).home
    spare = [name for name in homes.agent_templates() if name not in agents.files(home)]
    if options.action == "add":
        if (name := options.name.lower()) not in spare:
            text = _("{name} is there already, or has no template. To be had: {names}.")
            raise Problem(text.format(name=name, names=", ".join(spare) or _("none")))
        home.write(f"agents/{name}.md", homes.template(f"agents/{name}.md"))
        print(_("Added {path}. Edit it as you like.").format(path=home.agents / f"{name}.md"))
        return
    faults = []
    for name in agents.files(home):
        try:
            each = agents.load(home, name)
        except Problem as problem:
            faults.append(str(problem))
            continue
        limits = _("{tier} model, {steps} steps, {budget} a task")
        print(f"{name}: {each.role}")
        print(f"  {limits.format(tier=each.tier, steps=each.steps, budget=dollars(each.budget))}")
        print(f"  {', '.join(each.tools) or _('none')}")
    if spare:
        print(_("`ivy agents add NAME` adds one of: {names}.").format(names=", ".join(spare)))
    if faults:
        raise Problem("\n".join(faults))
