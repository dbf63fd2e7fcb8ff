"""`ivy` as a process of its own, forked from one that has done the seconds of importing."""

import math
import os
import sys

from tests.support.clock import FORKS
from tests.support.waiting import until


def _become_ivy(arguments, env, cwd, stdin, output):
    from bot.cli import main

    os.chdir(cwd)
    os.environ.update(env)
    reading, writing = os.open(stdin, os.O_RDONLY), os.open(output, os.O_WRONLY | os.O_APPEND)
    os.setsid()
    for number, opened in enumerate((reading, writing, writing)):
        os.dup2(opened, number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["ivy", *map(str, arguments)]
    main()


class WarmIvy:
    """It answers like asyncio's `Process`. `stdin` and `output` are paths."""

    def __init__(self, arguments, *, env, cwd, stdin, output):
        self._fork = FORKS.Process(target=_become_ivy, args=(arguments, env, cwd, stdin, output))
        self._fork.start()
        self.pid, self.kill = self._fork.pid, self._fork.kill

    @property
    def returncode(self):
        return self._fork.exitcode

    async def wait(self):
        await until(lambda: self.returncode is not None, timeout=math.inf)
        return self.returncode
