"""`ivy doctor`."""

import asyncio
import io
import json
import logging
import os
import sys
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from dataclasses import asdict

from bot.admin.doctor import examine
from bot.admin.doctor.installation import LocalInstallation
from bot.system.checks import CheckResult, Severity
from config.clock import Clock, SystemClock
from config.home import Home
from config.i18n import _


def main(options: Namespace) -> None:
    logging.disable()  # The results say it all, and the libraries' lines may hold secrets.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal has the signs.
    os.environ.setdefault("PGCONNECT_TIMEOUT", "10")
    asyncio.run(_examine(Home.locate(), SystemClock(), options))


async def _examine(home: Home, clock: Clock, options: Namespace) -> None:
    results = examine.offline(LocalInstallation(home, clock))
    if not options.json:
        _show(*results)
    if not options.offline:
        from bot.main import setup_calls  # It imports all of Ivy.

        results += (more := await examine.online(LocalInstallation(home, clock, setup_calls())))
        if not options.json:
            _show(*more)
    healthy = all(each.status is not Severity.FAILED for each in results)
    report = json.dumps({"ok": healthy, "checks": [*map(asdict, results)]}, indent=2)
    _show(report if options.json else f"\n{_summary(results)}")
    os._exit(0 if healthy else 1)  # A thread may still be waiting on a server that is silent.


def _show(*lines: object) -> None:
    with suppress(BrokenPipeError):
        print(*lines, sep="\n", flush=True)


def _summary(results: list[CheckResult]) -> str:
    counts = Counter(each.status for each in results)
    if not any(each.is_wrong for each in results):
        return _("All is well.")
    text = _("Failed: {failed}. Warnings: {warnings}.")
    return text.format(failed=counts[Severity.FAILED], warnings=counts[Severity.WARNING])
