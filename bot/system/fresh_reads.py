"""Keeping text that was read or cached earlier from outliving a forgetting."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import func, select

from config.core import Core, Tx
from config.tables.memory import forgettings

T = TypeVar("T")

_LATEST = select(func.max(forgettings.c.id))


def latest_forgetting(tx: Tx) -> int | None:
    """Return the latest id. Text that was read before it changed may be forgotten."""
    latest: int | None = tx.value(_LATEST)
    return latest


async def in_thread(core: Core, read: Callable[[Tx], T]) -> T:
    """Return what `read` finds. Store it before the next `await`, or it may be forgotten text."""

    def work() -> tuple[int | None, T]:
        with core.read() as tx:
            return latest_forgetting(tx), read(tx)

    while True:
        before, found = await asyncio.to_thread(work)
        with core.read() as tx:
            if latest_forgetting(tx) == before:
                return found
