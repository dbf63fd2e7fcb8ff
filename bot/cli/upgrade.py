"""`ivy upgrade`."""

from argparse import Namespace

from bot.backup import upgrading
from config.clock import SystemClock
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    backup = upgrading.upgrade(Home.locate(), options.source, SystemClock().now())
    text = _("Upgraded. `ivy rollback` goes back to the earlier code and to {path}.")
    print(text.format(path=backup))
    print(_("Now start Ivy."))
