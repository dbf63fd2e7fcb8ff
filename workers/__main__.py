"""A worker: `python -P -m workers [LANE]`. It needs the database and Redis, and nothing else."""

import logging
import sys

from bot.agenda.jobs import Lane
from config import logs
from config.clock import SystemClock
from config.core import Core
from config.errors import Problem
from config.home import Home
from workers.worker import serve

logs.configure()
logging.getLogger("rq").setLevel(logging.WARNING)
try:
    serve(Core(Home.locate(), SystemClock()), [*map(Lane, sys.argv[1:] or Lane)])
except Problem as problem:
    sys.exit(str(problem))
