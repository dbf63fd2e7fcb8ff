"""`ivy setup team`: Ivy's stance, and which agents there are."""

import re

from bot.cli.agents import offer, take
from bot.features.team import setup, templates
from bot.system.terminal import ask, choose
from config.errors import UserError
from config.home import Home
from config.i18n import _


def connect(home: Home) -> None:
    _stance(home)
    _agents(home)


def _stance(home: Home) -> None:
    labels, present = setup.stances(), setup.present_stance(home)
    names = list(labels)
    chosen = names[choose(_("Ivy's stance"), list(labels.values()), names.index(present))]
    if chosen != present:
        update = setup.plan_stance(home, chosen)
        (offer if update.copy.edited else take)(home, update)


def _agents(home: Home) -> None:
    there = templates.present(home)
    for name, role in setup.roles().items():
        print(f"  [{'x' if name in there else ' '}] {name}: {role}")
    typed = ask(_("Names to switch on or off, or Enter to keep these"))
    names = dict.fromkeys(re.findall(r"[^\s,;]+", typed.lower()))
    if unknown := [name for name in names if name not in setup.roles()]:
        raise UserError(_("There is no template for {names}.").format(names=", ".join(unknown)))
    for name in names:
        print(setup.switch(home, name))
