"""`ivy brief morning|evening`."""

from argparse import Namespace

from bot.features.briefings import timetable
from bot.startup import open_core
from bot.system import instance
from config.clock import SystemClock
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    core = open_core(Home.locate(), SystemClock())
    with core.write() as tx:
        coming, words = timetable.request_now(tx, timetable.Slot(options.slot))
    print(words)
    if coming and not instance.address(core.home):
        print(_("Ivy is not running, so it goes out when you start her."))
