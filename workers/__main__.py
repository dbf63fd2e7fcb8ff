"""Ivy's own workers: `python -P -m workers LANE...`.

They are forks of this process and share its litellm, which is most of what a job needs in memory.
"""

import asyncio
import multiprocessing
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess

from bot.admin.monitoring import sentry
from bot.agent.models import gateway
from bot.backup import schema
from bot.scheduler.job_type import Lane
from bot.startup import attach_core
from bot.system import logs
from config.clock import SystemClock
from config.core import Core
from config.errors import UserError
from config.home import Home
from workers.worker import serve


def _keep_forking(core: Core, lanes: Sequence[Lane]) -> None:
    forks = multiprocessing.get_context("fork")
    workers: dict[tuple[Lane, int], BaseProcess] = {}
    if core.settings.tiers():
        asyncio.run(gateway.warm_up())
    core.close()  # A database connection must not cross a fork.
    while True:
        with suppress(UserError):  # `ivy` tells the owner of a bad edit.
            core.reload_settings()
        for lane in lanes:
            for number in range(lane.most_workers(core.settings)):
                if not ((worker := workers.get((lane, number))) and worker.is_alive()):
                    workers[lane, number] = forks.Process(target=serve, args=(core, [lane]))
                    workers[lane, number].start()
        time.sleep(core.clock.tick)


logs.configure()
try:
    core = attach_core(Home.locate(), SystemClock())
    logs.configure(core.settings)
    sentry.start(core.settings)
    schema.require_current(core.engine)
    _keep_forking(core, [*map(Lane, sys.argv[1:])])
except UserError as problem:
    sys.exit(str(problem))
