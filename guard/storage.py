"""Storing the result of something that has happened, and so must not be lost or repeated."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from sqlalchemy.exc import OperationalError

from config import faults
from config.core import Core, Tx

log = logging.getLogger(__name__)

T = TypeVar("T")


async def commit_with_retry(
    core: Core,
    act: Callable[[Tx], T],
    write: Callable[[], AbstractContextManager[Tx]] | None = None,
) -> T:
    """Commit `act`, waiting for as long as the disk is full or the database away."""
    while True:
        try:
            with (write or core.write)() as tx:
                return act(tx)
        except OperationalError as error:
            if not faults.storage_trouble(error):
                raise
            log.exception("a result waits to be stored")
        await asyncio.sleep(core.clock.tick)
