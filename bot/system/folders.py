"""Waking a loop when files change, by the system's notifications where it has them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from pathlib import Path

import watchfiles

from config.core import Core
from config.wakeups import Alarm

log = logging.getLogger(__name__)

_QUIET_MILLISECONDS = 200
_TICKS_BEFORE_ANOTHER_TRY = 60


async def watch(core: Core, *folders: Path, recursive: bool = False) -> AsyncIterator[Alarm]:
    """Yield now, and whenever something in these folders may have changed. They need not exist.

    It also yields at each full minute, since network drives send no notifications.
    """
    tasks: list[asyncio.Task[None]] = []
    try:
        async for alarm in core.watch(any_commit=False):
            tasks = tasks or [
                asyncio.create_task(
                    _keep_notifying(core, each.absolute(), recursive, alarm.rung.set)
                )
                for each in set(folders)
            ]
            alarm.set_next_minute()
            yield alarm
    finally:
        for task in tasks:
            task.cancel()


async def _keep_notifying(
    core: Core, folder: Path, recursive: bool, notify: Callable[[], None]
) -> None:
    while True:
        try:
            await _notify_until_replaced(folder, recursive, notify)
        except Exception as error:  # inotify is missing or used up, or a name is not UTF-8.
            log.debug("polling a folder", extra={"facts": {"cause": type(error).__name__}})
            for _tick in range(_TICKS_BEFORE_ANOTHER_TRY):
                notify()
                await core.clock.next_tick(asyncio.Event())


async def _notify_until_replaced(folder: Path, recursive: bool, notify: Callable[[], None]) -> None:
    """Watch the folder or, while it is missing, the nearest one above it."""
    watched, _inode = nearest = _nearest(folder)
    batches = watchfiles.awatch(
        watched,
        recursive=recursive and watched == folder,
        watch_filter=None,
        step=_QUIET_MILLISECONDS,
        yield_on_timeout=True,  # Moving a folder further up sends no event.
    )
    notify()  # For changes until now. The loop runs only once the watch below is set up.
    async with aclosing(batches):
        async for changes in batches:
            # A folder that is deleted and made anew may get the same inode.
            if _nearest(folder) != nearest or any(Path(path) == watched for _how, path in changes):
                return
            if changes:
                notify()


def _nearest(folder: Path) -> tuple[Path, int]:
    for path in (folder, *folder.parents):
        with suppress(FileNotFoundError, NotADirectoryError):
            return path, path.stat().st_ino
    raise FileNotFoundError(folder)
