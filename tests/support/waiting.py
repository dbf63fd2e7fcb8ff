"""Waiting on conditions, because a fixed sleep is either slow or flaky."""

import asyncio
import inspect
import socket
import time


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
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
