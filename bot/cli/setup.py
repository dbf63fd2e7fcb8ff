"""`ivy setup`: each answer is tested, then saved to `.env`, which a running Ivy follows."""

import asyncio
import logging
import sys
from argparse import Namespace

from bot import main as root
from bot.admin.setup import basics, steps
from bot.cli import SETUP_STEPS, setup_team
from bot.cli.setup_terminal import TerminalDialog
from bot.startup import open_core
from bot.system import instance
from bot.system.terminal import confirm
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    logging.disable(logging.WARNING)  # Each step reports its own trouble, in plain words.
    core = open_core(Home.locate(), SystemClock())
    if not sys.stdin.isatty():
        text = _("`ivy setup` asks questions and needs a terminal. Without one, edit {path}.")
        raise UserError(text.format(path=core.home.env_file))
    try:
        for name in [options.step] if options.step else SETUP_STEPS:
            print()
            if options.step or _is_wanted(core, name):
                _until_it_works(core, name)
    except EOFError:
        raise UserError(_("\nStopped. The steps you finished are saved.")) from None
    if not options.step:
        _show_defaults(core)
    if address := instance.address(core.home):
        print(
            _("\nThe running Ivy uses these settings from now on: {link}").format(link=address.link)
        )
    else:
        print(_("\nAll set. Start Ivy with `ivy` (in a clone: `./run`)."))


def _show_defaults(core: Core) -> None:
    """Nobody should learn of the cap or the briefings only by meeting them."""
    print(f"\n{_('You can change these in the web chat, under Set-up:')}")
    for step in (basics.budget, basics.times):
        print(f"  {step(core.settings).summary}")


def _is_wanted(core: Core, name: str) -> bool:
    optional = {
        "model": _("Connect a model?"),
        "telegram": _("Connect Telegram?"),
        "whatsapp": _("Connect WhatsApp?"),
        "mail": _("Connect a mailbox?"),
        "calendar": _("Connect a calendar?"),
        "web": _("Set up web search and feeds?"),
        "memory": _("Search memory by meaning?"),
    }
    if name == "team":
        return confirm(_("Choose Ivy's stance and her team?"), default=False)
    if name not in optional:
        return True
    step = steps.by_name(core.settings, core.home)[_parts(name)[0]]
    connected = any(not each.is_unpaired for each in step.connections)
    note = (
        f" {_('This replaces the present connection.')}" if connected and name != "calendar" else ""
    )
    return confirm(optional[name] + note, default=not connected and name != "whatsapp")


def _until_it_works(core: Core, name: str) -> None:
    while True:
        try:
            return _run(core, name)
        except UserError as error:
            print(f"✗ {error}")
        if not confirm(_("Try again?"), default=True):
            return None


def _run(core: Core, name: str) -> None:
    if name == "team":  # One question for all agents, where the page has a switch for each.
        setup_team.connect(core.home)
        return
    for part in _parts(name):
        step = steps.by_name(core.settings, core.home)[part]
        asyncio.run(TerminalDialog(core, root.PLATFORMS, step).run())


def _parts(name: str) -> list[str]:
    return ["search", "feeds"] if name == "web" else [name]
