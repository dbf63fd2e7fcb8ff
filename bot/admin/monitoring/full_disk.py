"""Keeping reminders and one notice going out while the disk is full.

Nothing else draws on the reserve: other work gets by with what is left, or waits.
"""

import asyncio
import logging
from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from bot.agent.feature import features
from bot.scheduler.duty import Duty
from config import reserve
from config.core import Core, Tx
from config.i18n import _
from config.tables import outbox as outbox_table
from guard import outbox
from guard.payloads import Kind

log = logging.getLogger(__name__)

_TOLD = "disk_full"
_SECONDS_FOR_REDIS = 3


async def watch(core: Core, redis: Redis) -> None:
    recovered = False
    async for _tick in core.ticks():
        if reserve.disk_is_full(core.home):
            recovered = False
            await _set_redis_log(core, redis, "no")
            await _carry_on(core, redis)
        elif reserve.refill(core.home) and not recovered:
            _forget_notice(core)
            recovered = await _set_redis_log(core, redis, "yes")


async def _carry_on(core: Core, redis: Redis) -> None:
    with core.read() as tx:
        told, due = tx.mark(_TOLD), _is_anything_due(tx)
    if told and not due:
        with suppress(OperationalError):
            core.reuse_database_log()
        return
    core.claim_room()
    if not told:
        _tell(core)
    if await _refuses_writes(redis):  # The owner's own Redis may be on this disk too.
        reserve.release(core.home)


def _is_anything_due(tx: Tx) -> bool:
    rows = outbox_table.c
    urgent = (rows.kind == Kind.TIMED) | (rows.key == tx.mark(_TOLD))
    unsent = select(rows.id).where(rows.due_at <= tx.now, urgent).limit(1)
    duties = (duty for each in features(tx) for duty in each.duties if isinstance(duty, Duty))
    return any(duty.urgent and duty.has_work(tx) for duty in duties) or bool(tx.value(unsent))


def _tell(core: Core) -> None:
    log.warning("the disk is full; reminders go out from the reserve")
    text = _(
        "⚠️ The disk with my home folder is full. Reminders still go out, but I may not take in "
        "your messages or do anything else until you free some space."
    )
    with core.write() as tx:
        tx.set_mark(_TOLD, outbox.alert_key(tx, _TOLD))
        outbox.alert(tx, _TOLD, text)


def _forget_notice(core: Core) -> None:
    """Call off a notice that still waits, and have the next full disk told again."""
    with core.read() as tx:
        if not (key := tx.mark(_TOLD)):
            return
    with core.write() as tx:
        outbox.withdraw(tx, key)
        tx.set_mark(_TOLD, None)


async def _set_redis_log(core: Core, redis: Redis, on: str) -> bool:
    """Switch the private Redis' AOF: while it cannot write that, it refuses every command."""
    if core.settings.redis_url:
        return True
    with suppress(RedisError, TimeoutError):
        async with asyncio.timeout(_SECONDS_FOR_REDIS):
            return bool(await redis.config_set("appendonly", on))
    return False


async def _refuses_writes(redis: Redis) -> bool:
    try:
        async with asyncio.timeout(_SECONDS_FOR_REDIS):
            await redis.ping()
    except (RedisError, TimeoutError) as error:
        return isinstance(error, ResponseError) and "MISCONF" in str(error)
    return False
