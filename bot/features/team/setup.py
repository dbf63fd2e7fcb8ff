"""Ivy's stance, and which agents there are."""

from functools import cache

from bot.features.team import templates
from bot.features.team.templates import Update
from bot.readers import front_matter
from bot.system.setup import Dialog, Field, Step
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


def step(home: Home) -> Step:
    there = templates.present(home)
    fields = [
        Field(f"agent-{name}", name, name in there, "switch", hint=role)
        for name, role in roles().items()
    ]
    summary = ", ".join(name for name in roles() if name in there) or _("none")
    intro = _("Agents work on tasks in the background. One that you switch off keeps its file.")
    return Step("team", _("Team"), _choose, fields, summary, intro=intro)


async def _choose(dialog: Dialog) -> None:
    for field in dialog.step.fields:
        if dialog.confirm(field.name) != field.present:
            dialog.say(switch(dialog.core.home, field.label))
            dialog.record()
