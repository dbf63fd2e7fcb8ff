"""Answers slow commands, whose reading happens in a thread and outside the write lock.

Such a command waits in the inbox until its answer is stored, so after a crash it starts over.
After three crashes it is given up.
"""

import asyncio
from functools import partial

from sqlalchemy import select

from bot.agent import answering
from bot.agent.handlers import InputHandler
from bot.agent.incoming import InputState
from bot.pipeline import commands
from bot.system import fresh_reads
from config import faults
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow, inbox

_MOST_ATTEMPTS = 3
_WAITING = select(inbox).filter_by(state=InputState.PREPARING).order_by(inbox.c.id).limit(1)


async def answer_them(core: Core) -> None:
    """Answer the deferred commands one at a time, oldest first."""
    async for _change in core.watch(inbox):
        while row := _oldest(core):
            finish = await _attempt(core, row)
            with core.write() as tx:
                tx.set_mark(_attempts_mark(row), None)
                present = tx.get(inbox, row.id)  # It may have been stopped or edited meanwhile.
                if (present.state, present.text) == (row.state, row.text):
                    answering.run_handler(tx, row, finish)


async def answered(core: Core, channel: str, external_id: str) -> None:
    """Wait until this input, if it is a slow command, has its answer."""
    async for _change in core.watch(inbox):
        with core.read() as tx:
            row = tx.find(inbox, channel=channel, external_id=external_id)
        if not (row and row.state == InputState.PREPARING):
            return


def _oldest(core: Core) -> InboxRow | None:
    with core.read() as tx:
        return tx.first(_WAITING)


async def _attempt(core: Core, row: InboxRow) -> InputHandler:
    mark = _attempts_mark(row)
    with core.write() as tx:
        before = tx.mark(mark)
        tx.set_mark(mark, str(attempt := int(before or 0) + 1))
    if attempt > _MOST_ATTEMPTS:
        text = _(
            "I crashed three times on your last message and have set it aside. Try rewording it."
        )
        return partial(_fail, UserError(text))
    try:
        return await fresh_reads.in_thread(core, partial(_prepare, row))
    except asyncio.CancelledError:  # A shutdown is no crash.
        with core.write() as tx:
            tx.set_mark(mark, before)
        raise


def _attempts_mark(row: InboxRow) -> str:
    return f"attempts:inbox:{row.id}"


def _prepare(row: InboxRow, tx: Tx) -> InputHandler:
    """Return the handler. An error is put off until `answering.run_handler`, which reports it."""
    try:
        return commands.prepare(tx, row)
    except Exception as error:
        if faults.database_is_away(error):
            raise
        return partial(_fail, error)


def _fail(error: Exception, tx: Tx, row: InboxRow) -> None:
    raise error
