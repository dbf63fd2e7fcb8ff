"""The real `ivy` command as a process, on the system's clock."""

import asyncio
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
FROM_CHECKOUT = (sys.executable, "-P", "-m", "bot.cli")


def environment(home, **more):
    return {**os.environ, "IVY_HOME": str(home), "PYTHONPATH": str(ROOT), **more}


class IvyProcess:
    def __init__(self, home, command=FROM_CHECKOUT, **env):
        self._command = command
        self._env = environment(home, **env)
        self._home = home
        self._log = home.with_name("ivy.log")
        self._process = None
        self._family = set()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        for process in self.survivors():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        if self._process:
            await self._process.wait()

    @property
    def output(self):
        return self._log.read_text() if self._log.exists() else ""

    async def start(self):
        """Returns the link that Ivy prints."""
        with self._log.open("w") as log:
            self._process = await asyncio.create_subprocess_exec(
                *self._command,
                env=self._env,
                cwd=self._home.parent,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._family.add(psutil.Process(self._process.pid))
        await until(lambda: self._link() or self._process.returncode is not None)
        assert self._link(), self.output
        return self._link()[0]

    def _link(self):
        return re.search(r"http://\S+token=\S+(?=\n)", self.output)

    async def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group."""
        self.survivors()
        os.killpg(self._process.pid, signal.SIGINT)
        return await self._process.wait()

    async def kill(self):
        self.survivors()
        self._process.kill()
        await self._process.wait()

    def survivors(self):
        """Every process of this Ivy, earlier starts included, that is still running."""
        running = set()
        for process in list(self._family):
            with suppress(psutil.NoSuchProcess):
                self._family.update(process.children(recursive=True))
        for process in self._family:
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    running.add(process)
        return running

    async def run(self, *arguments, typed=""):
        """A subcommand beside it. Returns the exit status and all output."""
        process = await asyncio.create_subprocess_exec(
            *self._command,
            *arguments,
            env=self._env,
            cwd=self._home.parent,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        self._family.add(psutil.Process(process.pid))
        output, _none = await process.communicate(typed.encode())
        return process.returncode, output.decode()
