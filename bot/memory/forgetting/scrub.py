"""Rewriting the database's files, in which removed rows linger until then.

That this is still to do is stored with the removal, so it is done after a crash too.
"""

import asyncio
import secrets
import time

from bot.memory.search import index
from bot.system.fresh_reads import latest_forgetting
from config.core import Core, Tx
from config.tables.memory import forgettings

_MARK = "scrub"
_REWRITTEN = "rewritten"
_GIVES_WAY_FOR_SECONDS = 45
_PAUSE_SECONDS = 0.1
BACKUPS_CLEANED_UP_TO = "backups_cleaned_up_to"
"""The mark with the id of the latest forgetting that the automatic backups have lost."""


def request(tx: Tx) -> None:
    tx.set_mark(_MARK, secrets.token_hex(4))


def is_due(tx: Tx) -> bool:
    return tx.mark(_MARK) is not None


async def keep_scrubbing(core: Core) -> None:
    async for alarm in core.watch(forgettings):
        with core.read() as tx:
            if not is_due(tx):
                continue
        alarm.set_next_tick()
        await attempt(core)


async def attempt(core: Core) -> None:
    """Rewrite the files if that is due. It stays due while a reader holds the old pages."""
    with core.read() as tx:
        if not (asked := tx.mark(_MARK)):
            return
    if asked != _REWRITTEN:
        with core.write() as tx:
            index.purge(tx)
        await _rewrite(core)
        _advance(core, asked, _REWRITTEN)
    if await asyncio.to_thread(core.empty_database_log):
        _advance(core, _REWRITTEN, None)


async def _rewrite(core: Core) -> None:
    """Start over for each other write, so that /stop and reminders go first, but not for ever."""
    until = time.monotonic() + _GIVES_WAY_FOR_SECONDS
    while not await asyncio.to_thread(core.rewrite_database, give_way=time.monotonic() < until):  # noqa: ASYNC110
        await asyncio.sleep(_PAUSE_SECONDS)


def _advance(core: Core, before: str, after: str | None) -> None:
    with core.write() as tx:
        if tx.mark(_MARK) == before:  # Otherwise more has been removed meanwhile.
            tx.set_mark(_MARK, after)


def backups_are_behind(tx: Tx) -> bool:
    return str(latest_forgetting(tx) or "") != (tx.mark(BACKUPS_CLEANED_UP_TO) or "")
