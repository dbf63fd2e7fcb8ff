"""Answers slow commands, whose reading happens in a thread and outside the write lock.

Such a command waits in the inbox until its answer is stored, so after a crash it starts over.
After three crashes it is given up.
"""

import asyncio
from functools import partial

from bot.agent.handlers import InputHandler
from bot.agent.incoming import InputState
from bot.memory.forgetting import reading
from bot.pipeline import commands, intake
from config import faults
from config.core import Core, Row, Tx
from config.errors import UserError
from config.i18n import _
from config.tables import inbox

_MOST_ATTEMPTS = 3
_WAITING = inbox.select().filter_by(state=InputState.PREPARING).order_by(inbox.c.id).limit(1)


async def answer_them(core: Core) -> None:
    """One at a time, in the order in which they came."""
    async for _change in core.watch(inbox):
        while row := _oldest(core):
            finish = await _attempt(core, row)
            with core.write() as tx:
                tx.set_mark(_attempts_mark(row), None)
                present = tx.get(inbox, row.id)  # It may have been stopped or edited meanwhile.
                if (present.state, present.text) == (row.state, row.text):
                    intake.answer(tx, row, finish)


def _oldest(core: Core) -> Row | None:
    with core.read() as tx:
        return tx.first(_WAITING)


async def _attempt(core: Core, row: Row) -> InputHandler:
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
        return await reading.in_thread(core, partial(_prepare, row))
    except asyncio.CancelledError:  # A shutdown is no crash.
        with core.write() as tx:
            tx.set_mark(mark, before)
        raise


def _attempts_mark(row: Row) -> str:
    return f"attempts:inbox:{row.id}"


def _prepare(row: Row, tx: Tx) -> InputHandler:
    """A failure is put off until `intake.answer`, which tells the owner of it."""
    try:
        return commands.prepare(tx, row)
    except Exception as error:
        if faults.database_is_away(error):
            raise
        return partial(_fail, error)


def _fail(error: Exception, tx: Tx, row: Row) -> None:
    raise error
