"""`ivy setup team`: Ivy's stance, and which agents there are."""

import re

from bot.cli.agents import offer, take
from bot.cli.dialogue import ask, choose
from bot.team import templates
from config import front_matter
from config.core import Core
from config.errors import Problem
from config.home import STANCES, Home, Origin, template
from config.i18n import _


def connect(core: Core) -> None:
    _stance(core.home)
    _agents(core.home)


def _stance(home: Home) -> None:
    labels = {
        "candid": _("Candid: brief and warm, objects once"),
        "gentle": _("Gentle: patient, objects only where much is at stake"),
        "blunt": _("Blunt: terse, tests every plan"),
    }
    soul, paths = templates.copy_of(home, "soul"), list(STANCES.values())
    present = paths.index(soul.latest.template)
    chosen = choose(_("Ivy's stance"), [labels[name] for name in STANCES], present)
    if chosen != present:
        (offer if soul.edited else take)(home, templates.plan(soul, Origin.of(paths[chosen])))


def _agents(home: Home) -> None:
    offered, there = templates.for_agents(), templates.present(home)
    for name, path in offered.items():
        role = front_matter.split(template(path), path)[0]["role"]
        print(f"  [{'x' if name in there else ' '}] {name}: {role}")
    typed = ask(_("Names to switch on or off, or Enter to keep these"))
    names = dict.fromkeys(re.findall(r"[^\s,;]+", typed.lower()))
    if unknown := [name for name in names if name not in offered]:
        raise Problem(_("There is no template for {names}.").format(names=", ".join(unknown)))
    for name in names:
        if name in there:
            text = _("✓ {name} is off. Its file is kept as {path}.")
            print(text.format(name=name, path=templates.set_aside(home, name)))
        else:
            print(_("Added {path}. Edit it as you like.").format(path=templates.add(home, name)))
