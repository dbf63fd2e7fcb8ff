"""`ivy`: run everything until told to stop."""

import asyncio
import gc
import os
import signal
from argparse import Namespace

from bot.main import running
from config import logs
from config.clock import SystemClock
from config.core import Core
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    logs.configure()
    gc.set_threshold(20_000)  # By default one turn would set off dozens of collections.
    asyncio.run(_serve(Core.open(Home.locate(), SystemClock())))


async def _serve(core: Core) -> None:
    stop = asyncio.Event()
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signum is not signal.SIGHUP or signal.getsignal(signum) is not signal.SIG_IGN:  # nohup
            asyncio.get_running_loop().add_signal_handler(signum, stop.set)
    async with running(core) as address:
        print(_("Ivy is running. Chat at {link}").format(link=address.link), flush=True)
        if not core.settings.tiers():
            hint = _("To connect a model, run `ivy setup` (in a clone: `./run setup`) beside it.")
            print(hint, flush=True)
        await stop.wait()
    core.close()
    # A thread may still be importing a library or waiting on a server; neither is worth the wait.
    os._exit(0)
