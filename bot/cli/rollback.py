"""`ivy rollback`: switch to the earlier code, and have that restore its data."""

from argparse import Namespace
from functools import partial

from bot.backup import upgrading
from bot.cli import restore
from bot.system import versions
from config.clock import SystemClock
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    home, now = Home.locate(), SystemClock().now()
    if options.dry_run:
        print(upgrading.preview_rollback(home, now))
        return
    backup = upgrading.switch_back(home, now, partial(restore.ask, options))
    print(_("The earlier code is back. Restoring {path}…").format(path=backup), flush=True)
    versions.switch(home, ["restore", str(backup)])
    restore.main(Namespace(file=str(backup), yes=True, dry_run=False))
