"""Child processes that are restarted when they die and never outlive Ivy for long."""

import asyncio
import logging
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from config.home import Home

log = logging.getLogger(__name__)

_GRACE_SECONDS = 3


class Child:
    """One program, in a session of its own so that Ctrl-C reaches Ivy alone."""

    def __init__(
        self, home: Home, name: str, command: Sequence[str], env: Mapping[str, str] | None = None
    ) -> None:
        self._name = name
        self._command = command
        self._env = {**os.environ, **(env or {})}
        self._record = home.run / f"{name}.pid"

    async def keep_running(self) -> None:
        """Run until cancelled, first ending whatever a killed Ivy left of this child."""
        failures, status = 0, None
        while True:
            await asyncio.to_thread(_end_recorded, self._record)
            command = self._prepare(afresh=status is None or status > 0 or failures > 1)
            process = await asyncio.create_subprocess_exec(
                *command, env=self._env, stdin=subprocess.DEVNULL, start_new_session=True
            )
            started = asyncio.get_running_loop().time()
            born = time.time()
            try:
                with suppress(psutil.NoSuchProcess, OSError):  # It must run on a full disk too.
                    born = psutil.Process(process.pid).create_time()
                    self._record.write_text(f"{process.pid} {born}")
                status = await process.wait()
            finally:  # Not by the record: the disk may be full, or the folder gone.
                await asyncio.to_thread(_end, process.pid, born)
                await process.wait()
                self._record.unlink(missing_ok=True)
            failures = failures + 1 if asyncio.get_running_loop().time() - started < 10 else 0
            log.warning("%s ended with status %s; starting it again", self._name, status)
            await asyncio.sleep(min(0.1 * 2 ** min(failures, 10), 30))

    def _prepare(self, *, afresh: bool) -> Sequence[str]:
        """Return the command for the next start, which is `afresh` at first and after an error."""
        return self._command


class SharedChild:
    """A child that runs for as long as any task waits in `keep_running`."""

    def __init__(self, child: Child) -> None:
        self._child = child
        self._keepers = 0
        self._running: asyncio.Task[None]
        self._one_at_a_time = asyncio.Lock()  # The one before may still be ending.

    async def keep_running(self) -> None:
        if not self._keepers:
            self._running = asyncio.create_task(self._run())
        running = self._running
        self._keepers += 1
        try:
            await asyncio.shield(running)
        finally:
            self._keepers -= 1
            if not self._keepers:
                running.cancel()
                await asyncio.wait([running])

    async def _run(self) -> None:
        async with self._one_at_a_time:
            await self._child.keep_running()


def end_leftovers(home: Home, names: str) -> None:
    """End children that a killed Ivy left, and that may not be started again soon."""
    for record in home.run.glob(f"{names}.pid"):
        _end_recorded(record)


def _end_recorded(record: Path) -> None:
    try:
        pid, born = record.read_text().split()
    except (FileNotFoundError, ValueError):
        return
    _end(int(pid), float(born))
    record.unlink(missing_ok=True)


def _end(pid: int, born: float) -> None:
    """End the process and its session, which includes a worker's forked job."""
    members = _session(pid, born)
    for signum in (signal.SIGTERM, signal.SIGKILL):
        for member in members:
            with suppress(psutil.Error):
                member.send_signal(signum)
        members = _survivors(members)


def is_alive(pid: int, born: float) -> bool:
    """True if the process that had this id at that time still runs; ids are reused."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # Start times are derived from the boot time, which moves a little when the clock is set.
        return abs(process.create_time() - born) < 5 and _running(process)
    return False


def _session(leader: int, born: float) -> list[psutil.Process]:
    """Return a session's processes. It outlives its leader, but not a reboot."""
    with suppress(psutil.NoSuchProcess):
        if _running(psutil.Process(leader)) and not is_alive(leader, born):
            return []  # The id now belongs to a stranger.
    if born < psutil.boot_time():
        return []
    members = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader:
                members.append(psutil.Process(pid))
    return members


def _survivors(processes: list[psutil.Process]) -> list[psutil.Process]:
    """Return those still running after a grace period. Their parents reap them."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while (processes := list(filter(_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.01)
    return processes


def _running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
