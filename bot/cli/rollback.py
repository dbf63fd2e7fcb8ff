"""`ivy rollback`: switch to the earlier code, and have that restore its data."""

from argparse import Namespace

from bot.backup import upgrading
from bot.cli import restore
from config import versions
from config.clock import SystemClock
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    home = Home.locate()
    backup = upgrading.switch_back(home, SystemClock().now())
    print(_("The earlier code is back. Restoring {path}…").format(path=backup), flush=True)
    versions.switch(home, ["restore", str(backup)])
    restore.main(Namespace(file=str(backup)))
