"""Waiting on conditions, because a fixed sleep is either slow or flaky."""

import asyncio
import inspect
import os
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_PORTS = range(20_000, 32_000)  # Below those that the system hands out.


async def until(condition, timeout=60, every=0.01):  # noqa: ASYNC109 - to name the failure.
    """Poll `condition` and return its first truthy value."""
    __tracebackhide__ = True
    started = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - started) > timeout:
            raise AssertionError(f"Waited {timeout} s for: {_describe(condition)}")
        await asyncio.sleep(max(every, min(waited / 8, 0.05)))  # Looking costs time too.
    return value


def _describe(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)


def free_port():
    """Return an unused port that no other test gets either, however long its server takes."""
    while True:
        # The length of a shared file counts the ports that all test processes have taken.
        with Path(tempfile.gettempdir(), f"ivy-test-ports-{os.getuid()}").open("ab", 0) as counter:
            counter.write(b".")
            port = _PORTS[counter.tell() % len(_PORTS)]
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
