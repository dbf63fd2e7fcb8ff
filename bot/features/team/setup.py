"""Ivy's stance, and which agents there are."""

import re
from functools import cache

from bot.features.team import templates
from bot.features.team.templates import Update
from bot.readers import front_matter
from bot.system.setup import Dialog, Field, Step
from bot.system.terminal import ask, choose, confirm
from config.core import Tx
from config.errors import UserError
from config.home import STANCES, Home, Origin, template
from config.i18n import _


def stances() -> dict[str, str]:
    return {
        "candid": _("Candid: brief and warm, objects once"),
        "gentle": _("Gentle: patient, objects only where much is at stake"),
        "blunt": _("Blunt: terse, tests every plan"),
    }


def present_stance(home: Home) -> str:
    path = templates.copy_of(home, "soul").latest.template
    return next(name for name in STANCES if STANCES[name] == path)


def plan_stance(home: Home, name: str) -> Update:
    return templates.plan(templates.copy_of(home, "soul"), Origin.of(STANCES[name]))


@cache
def roles() -> dict[str, str]:
    paths = templates.for_agents().items()
    return {name: str(front_matter.split(template(path), path)[0]["role"]) for name, path in paths}


def switch(home: Home, name: str) -> str:
    """Turn an agent on if it is off, and off if it is on. Returns what to tell the owner."""
    try:
        if name in templates.present(home):
            text = _("✓ {name} is off. Its file is kept as {path}.")
            return text.format(name=name, path=templates.set_aside(home, name))
        return _("Added {path}. Edit it as you like.").format(path=templates.add(home, name))
    except OSError as error:
        text = _("I cannot use {path} ({cause}).")
        raise UserError(text.format(path=error.filename, cause=error.strerror)) from None


def step(tx: Tx) -> Step:
    there = templates.present(tx.home)
    fields = [
        Field(f"agent-{name}", name, name in there, "switch", hint=role)
        for name, role in roles().items()
    ]
    summary = ", ".join(name for name in roles() if name in there) or _("none")
    intro = _("Agents work on tasks in the background. One that you switch off keeps its file.")
    return Step(
        "team",
        _("Team"),
        _choose,
        fields,
        summary,
        intro=intro,
        question=_("Choose Ivy's stance and her team?"),
        is_preference=True,
    )


async def _choose(dialog: Dialog) -> None:
    if dialog.is_terminal:  # One question for all agents, where the page has a switch for each.
        _ask_stance(dialog.core.home)
        _ask_agents(dialog.core.home)
        return
    for field in dialog.step.fields:
        if dialog.confirm(field.name) != field.present:
            dialog.say(switch(dialog.core.home, field.label))
            dialog.record()


def _ask_stance(home: Home) -> None:
    labels, present = stances(), present_stance(home)
    names = list(labels)
    chosen = names[choose(_("Ivy's stance"), list(labels.values()), names.index(present))]
    if chosen != present:
        update = plan_stance(home, chosen)
        (offer if update.copy.edited else take)(home, update)


def _ask_agents(home: Home) -> None:
    there = templates.present(home)
    for name, role in roles().items():
        print(f"  [{'x' if name in there else ' '}] {name}: {role}")
    typed = ask(_("Names to switch on or off, or Enter to keep these"))
    names = dict.fromkeys(re.findall(r"[^\s,;]+", typed.lower()))
    if unknown := [name for name in names if name not in roles()]:
        raise UserError(_("There is no template for {names}.").format(names=", ".join(unknown)))
    for name in names:
        print(switch(home, name))


def offer(home: Home, update: Update) -> None:
    copy = update.copy
    names = copy.path, update.to.version
    print(f"\n{templates.difference(copy.text, update.merged or update.to.text, names)}")
    question = _("Update {path}?")
    if update.merged is None:
        question = _("I cannot join this with your edits to {path}. Put the new version beside it?")
    elif copy.edited:
        question = _("Update {path}, keeping your edits?")
    if confirm(question.format(path=copy.path), default=False):
        take(home, update)


def take(home: Home, update: Update) -> None:
    templates.apply(home, update)
    if update.merged is None:
        text = _("Your file is as it was. Take what you like from {path}, then delete that.")
        print(text.format(path=home.path / update.beside))
    else:
        print(_("✓ Updated. `ivy agents undo {name}` goes back.").format(name=update.copy.name))
