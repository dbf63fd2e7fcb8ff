"""A worker: `python -P -m workers [LANE]`. It needs the database and Redis, and nothing else."""

import sys

from bot.agenda.jobs import Lane
from bot.monitoring import sentry
from config import logs
from config.clock import SystemClock
from config.core import Core
from config.errors import Problem
from config.home import Home
from workers.worker import serve

logs.configure()
try:
    core = Core(Home.locate(), SystemClock())
    logs.configure(core.settings)
    sentry.start(core.settings)
    core.require_current_schema()
    serve(core, [*map(Lane, sys.argv[1:] or Lane)])
except Problem as problem:
    sys.exit(str(problem))
