"""`ivy setup`: each answer is tested, then saved to `.env`, which a running Ivy follows."""

import asyncio
import logging
import sys
from argparse import Namespace

from bot import main as root
from bot.admin.setup import basics, steps
from bot.cli.setup_terminal import TerminalDialog
from bot.startup import open_core
from bot.system import instance
from bot.system.setup import Step
from bot.system.terminal import confirm
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    logging.disable(logging.WARNING)  # Each step reports its own trouble, in plain words.
    core = open_core(Home.locate(), SystemClock())
    names = list(groups_of(core))
    if options.step not in (None, *names):
        raise UserError(
            _("There is no such step. Choose from: {names}").format(names=", ".join(names))
        )
    if not sys.stdin.isatty():
        text = _("`ivy setup` asks questions and needs a terminal. Without one, edit {path}.")
        raise UserError(text.format(path=core.home.env_file))
    try:
        for name in [options.step] if options.step else names:
            print()
            if options.step or _is_wanted(groups_of(core)[name][0]):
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
    with core.read() as tx:
        for step in (basics.budget, basics.times):
            print(f"  {step(tx).summary}")


def groups_of(core: Core) -> dict[str, list[Step]]:
    """Return the steps by the name that `ivy setup` takes, in the order in which it asks."""
    with core.read() as tx:
        offered = [step for step in steps.every(tx) if step.question or step.part_of]
        groups: dict[str, list[Step]] = {}
        for step in (basics.language(tx), basics.timezone(tx), *offered):
            groups.setdefault(step.part_of or step.name, []).append(step)
    return groups


def _is_wanted(step: Step) -> bool:
    if not step.question:
        return True
    connected = any(not each.is_unpaired for each in step.connections)
    replaces = connected and not step.keeps_others
    note = f" {_('This replaces the present connection.')}" if replaces else ""
    return confirm(
        step.question + note, default=not (connected or step.consent or step.is_preference)
    )


def _until_it_works(core: Core, name: str) -> None:
    while True:
        try:
            for step in groups_of(core)[name]:
                asyncio.run(TerminalDialog(core, root.setup_calls(), step).run())
            return
        except UserError as error:
            print(f"✗ {error}")
        if not confirm(_("Try again?"), default=True):
            return
