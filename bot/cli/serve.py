"""`ivy`: run everything until told to stop."""

import asyncio
import gc
import os
import signal
import sys
from argparse import Namespace

from bot.admin.doctor import examine, spelling
from bot.admin.doctor.installation import LocalInstallation
from bot.admin.monitoring import sentry
from bot.main import running
from bot.startup import open_core
from bot.system import logs, ownership
from bot.system.checks import CheckResult
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    logs.configure()
    gc.set_threshold(20_000)  # By default one turn would set off dozens of collections.
    home, clock = Home.locate(), SystemClock()
    try:
        core = open_core(home, clock)
    except UserError:  # A mistyped name is often behind it.
        _tell(examine.run_check(LocalInstallation(home, clock), "settings.names", spelling.check))
        raise
    logs.configure(core.settings)
    sentry.start(core.settings)
    _tell(results := examine.offline(LocalInstallation(home, clock)))
    if any(each.name == "settings" and each.is_wrong for each in results):
        raise UserError(_("I cannot start with these settings."))
    asyncio.run(_serve(core))


def _tell(results: list[CheckResult]) -> None:
    for each in results:
        if each.is_wrong:
            print(each, file=sys.stderr)


async def _serve(core: Core) -> None:
    stop = asyncio.Event()
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signum is not signal.SIGHUP or signal.getsignal(signum) is not signal.SIG_IGN:  # nohup
            asyncio.get_running_loop().add_signal_handler(signum, stop.set)
    async with running(core) as address:
        print(_("Ivy is running. Chat at {link}").format(link=address.link), flush=True)
        if not core.settings.tiers():
            hint = _("To connect a model, open that link and choose Set-up.")
            print(hint, flush=True)
        await stop.wait()
    core.close()
    ownership.finish()
    # A thread may still be importing a library or waiting on a server; neither is worth the wait.
    os._exit(0)
