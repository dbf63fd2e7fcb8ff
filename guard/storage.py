"""Storing the result of something that has happened, and so must not be lost or repeated."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy.exc import OperationalError

from config import faults
from config.core import Core, Tx

log = logging.getLogger(__name__)

T = TypeVar("T")


async def commit_with_retry(core: Core, act: Callable[[Tx], T]) -> T:
    """Commit `act`, waiting for as long as the disk is full or the database away."""
    while True:
        try:
            with core.write() as tx:
                return act(tx)
        except OperationalError as error:
            if not faults.storage_trouble(error):
                raise
            log.exception("a result waits to be stored")
        await asyncio.sleep(core.clock.tick)


async def commit_together(core: Core, *acts: Callable[[Tx], object]) -> None:
    """Commit the acts in one transaction or, if that fails, one by one until one raises.

    So none is lost to the fault of a later one.
    """
    with suppress(Exception):
        with core.write() as tx:
            for act in acts:
                act(tx)
        return
    for act in acts:
        await commit_with_retry(core, act)
