"""The real `ivy` command as a process, on the system's clock."""

import asyncio
import os
import re
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import until
from tests.support.warm import WarmIvy

ROOT = Path(__file__).parents[2]
TESTS = ROOT / "tests"
FROM_CHECKOUT = (sys.executable, "-P", "-m", "bot.cli")


def environment(home, **more):
    return {**os.environ, "IVY_HOME": str(home), "PYTHONPATH": str(ROOT), **more}


class IvyProcess:
    """Without a `command` it is a `WarmIvy`."""

    def __init__(self, home, command=FROM_CHECKOUT, **env):
        self.command = command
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
        self._process = await self._spawn((), Path(os.devnull), self._log)
        await until(lambda: self._link() or self._process.returncode is not None)
        assert self._link(), self.output
        return self._link()[0]

    async def _spawn(self, arguments, stdin, output):
        place = {"env": self._env, "cwd": self._home.parent}
        with stdin.open() as reading, output.open("w") as writing:
            if self.command:
                streams = {"stdin": reading, "stdout": writing, "stderr": writing}
                process = await asyncio.create_subprocess_exec(
                    *self.command, *arguments, **place, **streams, start_new_session=True
                )
            else:
                process = WarmIvy(arguments, **place, stdin=stdin, output=output)
        with suppress(psutil.NoSuchProcess):
            self._family.add(psutil.Process(process.pid))
        return process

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
        with tempfile.TemporaryDirectory() as folder:
            stdin, output = Path(folder, "stdin"), Path(folder, "output")
            stdin.write_text(typed)  # noqa: ASYNC240
            process = await self._spawn(arguments, stdin, output)
            return await process.wait(), output.read_text()  # noqa: ASYNC240
