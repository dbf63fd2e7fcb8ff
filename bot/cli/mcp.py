"""`ivy mcp`."""

from argparse import Namespace
from contextlib import closing

from bot.memory import server
from bot.startup import open_core
from config.clock import SystemClock
from config.home import Home


def main(options: Namespace) -> None:
    with closing(open_core(Home.locate(), SystemClock())) as core:
        server.build(core).run("stdio")
