"""`ivy agents`."""

from argparse import Namespace

from bot.features.team import agents, templates
from bot.features.team.setup import offer
from bot.features.team.templates import Copy
from bot.startup import open_core
from config.clock import SystemClock
from config.errors import UserError
from config.home import Home
from config.i18n import _, dollars


def main(options: Namespace) -> None:
    home = open_core(Home.locate(), SystemClock()).home
    actions = {"add": _add, "diff": _diff, "update": _update, "undo": _undo}
    try:
        if options.action in actions:
            actions[options.action](home, options.name)
        else:
            _list(home)
    except EOFError:
        raise UserError(_("\nEach update needs your yes, so the rest stay as they are.")) from None
    except OSError as error:
        text = _("I cannot use {path} ({cause}).")
        raise UserError(text.format(path=error.filename, cause=error.strerror)) from None


def _spare(home: Home) -> list[str]:
    there = templates.present(home)
    return [name for name in templates.for_agents() if name not in there]


def _add(home: Home, name: str) -> None:
    if (name := name.lower()) not in (spare := _spare(home)):
        text = _("{name} is there already, or has no template. To be had: {names}.")
        raise UserError(text.format(name=name, names=", ".join(spare) or _("none")))
    print(_("Added {path}. Edit it as you like.").format(path=templates.add(home, name)))


def _list(home: Home) -> None:
    faults = []
    for name in agents.files(home):
        try:
            each = agents.load(home, name)
        except UserError as error:
            faults.append(str(error))
            continue
        limits = _("{tier} model, {steps} steps, {budget} a task")
        print(f"{name}: {each.role}")
        print(f"  {limits.format(tier=each.tier, steps=each.steps, budget=dollars(each.budget))}")
        print(f"  {', '.join(each.tools) or _('none')}")
    print(f"\n{_('Copies of templates')}")
    for copy in _copies(home, faults):
        version = copy.origin.version if copy.origin else "?"
        print(f"  {copy.name:<12}{version:<10}{_status(home, copy)}")
    print(_("`ivy agents diff NAME` shows differences, `ivy agents update` offers updates."))
    if spare := _spare(home):
        print(_("`ivy agents add NAME` adds one of: {names}.").format(names=", ".join(spare)))
    if faults:
        raise UserError("\n".join(dict.fromkeys(faults)))


def _copies(home: Home, faults: list[str]) -> list[Copy]:
    found = []
    for name in templates.present(home):
        try:
            found.append(templates.copy_of(home, name))
        except UserError as error:
            faults.append(str(error))
    return found


def _status(home: Home, copy: Copy) -> str:
    words = [_("edited") if copy.edited else _("unchanged")]
    if not copy.origin:
        words.append(_("of unknown origin"))
    if copy.has_update:
        words.append(_("has an update"))
    beside = templates.waiting_beside(home, copy)
    words += [_("{name} lies beside it").format(name=path.name) for path in beside]
    return ", ".join(words)


def _diff(home: Home, name: str) -> None:
    copy = templates.copy_of(home, name)
    base = copy.origin or copy.latest
    print(f"{copy.path}: {_status(home, copy)}")
    if copy.edited:
        print(f"\n{_('Your edits:')}")
        print(templates.difference(base.text, copy.text, (base.version, copy.path)))
    if copy.has_update and base != copy.latest:
        print(f"\n{_('The update:')}")
        names = base.version, copy.latest.version
        print(templates.difference(base.text, copy.latest.text, names))


def _update(home: Home, name: str | None) -> None:
    faults: list[str] = []
    copies = [templates.copy_of(home, name)] if name else _copies(home, faults)
    if not (outdated := [copy for copy in copies if copy.has_update]):
        print(_("There is no update."))
    for copy in outdated:
        offer(home, templates.plan(copy, copy.latest))
    if faults:
        raise UserError("\n".join(faults))


def _undo(home: Home, name: str) -> None:
    templates.undo(home, copy := templates.copy_of(home, name))
    print(_("✓ {path} is as it was before its update.").format(path=copy.path))
