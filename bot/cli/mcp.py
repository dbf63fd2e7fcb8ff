"""`ivy mcp`."""

from argparse import Namespace
from contextlib import closing

from bot.memory import server
from config.clock import SystemClock
from config.core import Core
from config.home import Home


def main(options: Namespace) -> None:
    with closing(Core.open(Home.locate(), SystemClock())) as core:
        server.build(core).run("stdio")
