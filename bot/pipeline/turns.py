"""Turns: each takes the waiting input, runs the agent loop on it, and ends in a reply.

`queue` picks the input, `context` builds the prompt, `honesty` checks the answer, and `replies`
posts it. `failures` takes every other ending.
"""

import asyncio
import logging
from functools import partial

from structlog.contextvars import bound_contextvars

from bot.agent import loop, runs, toolbox
from bot.agent.loop import Agent, Answered
from bot.agent.models import outages
from bot.agent.runs import MAIN_AGENT, Run, RunOver
from bot.pipeline import context, failures, honesty, queue, replies
from config import faults
from config.core import Core, Tx
from config.errors import UserError
from config.settings import Settings
from config.tables import RunRow, inbox
from config.tables import runs as runs_table
from config.wakeups import Alarm
from guard import storage
from guard.payloads import Message

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
STEP_LIMIT = 24
_SHARE_OF_A_DAY = 0.5
_LAST_STEP = (
    "[This is your last step. Call no tool: say briefly what is done and, if anything is left, "
    'what, and that the owner can say "go on".]'
)


async def take_turns(core: Core) -> None:
    """Take one turn at a time, beginning with any that was interrupted."""
    tried_with = None
    async for alarm in core.watch(inbox):
        while run := _next_turn(core, tried_with, alarm):
            with core.read() as tx:
                tried_with = _circumstances(tx)
            with bound_contextvars(turn=run.id, run=run.id):
                await _unless_stopped(run)


def _next_turn(
    core: Core, tried_with: tuple[Settings, set[int]] | None, alarm: Alarm
) -> Run | None:
    """Return the open turn if it is due, or start one for the input that is ready."""
    with core.read() as tx:
        turn = runs.open_turn(tx)
        if not (turn or queue.waiting(tx)):
            return None
        alarm.set_next_tick()  # It may wait for its model, or for the rest of an album.
        if not (_is_due(tx, turn, tried_with) if turn else queue.ready(tx)):
            return None
    with core.write() as tx:
        turn = runs.open_turn(tx)
        if turn and turn.attempts >= MOST_ATTEMPTS:
            failures.set_aside(tx, turn.id)
            turn = None
        if not turn and (waiting := queue.ready(tx)):
            turn = tx.get(runs_table, runs.start(tx, MAIN_AGENT, channel=waiting[0].channel))
            queue.join(tx, turn)
        if not turn:
            return None
        if turn.retry_at:
            queue.join_approved_call(tx, turn)
        tx.update(runs_table, turn.id, attempts=turn.attempts + 1, retry_at=None)
        return Run(core, turn.id)


def _circumstances(tx: Tx) -> tuple[Settings, set[int]]:
    return tx.settings, {row.id for row in queue.ready(tx)}


def _is_due(tx: Tx, turn: RunRow, tried_with: tuple[Settings, set[int]] | None) -> bool:
    """False while the turn waits for its model, unless the owner wrote or changed settings."""
    if not (tried_with and outages.is_waiting(tx, turn)):
        return True
    settings, inputs = _circumstances(tx)
    return settings is not tried_with[0] or not inputs <= tried_with[1]


async def _unless_stopped(run: Run) -> None:
    try:  # Only the owner's /stop, which comes as input, ends a turn from outside.
        await run.core.unless(_turn(run), inbox, lambda tx: tx.get(runs_table, run.id).ended_at)
    except RunOver:
        pass
    except UserError as problem:
        with run.core.write() as tx:
            replies.close(tx, run.id, "problem", Message(text=str(problem)))
    except asyncio.CancelledError:
        with run.core.write() as tx:
            failures.excuse(run.id, tx)
        raise
    except Exception as error:
        if faults.storage_trouble(error):
            await storage.commit_with_retry(run.core, partial(failures.excuse, run.id))
            raise
        log.exception("turn crashed")


async def _turn(run: Run) -> None:
    """Search memory, let the agent work, and reply."""
    searched = await context.search(run)
    ivy = Agent(
        context=partial(context.for_turn, searched),
        clean_context=partial(context.for_clean_step, searched),
        tools=toolbox.callable_in_chat,
        step_limit=STEP_LIMIT,
        most_dollars=run.core.settings.budget_daily * _SHARE_OF_A_DAY,
        last_step=_LAST_STEP,
        before_step=queue.join,
        drop_history=failures.drop_history,
    )
    while True:
        ending = await loop.work(run, ivy)
        with run.write() as tx:
            ending = honesty.unless_repairing(tx, run.id, ending)
            if not isinstance(ending, Answered):
                return failures.handle(tx, run.id, ending)
            if not honesty.ask_for_repair(tx, run.id, replies.answer_text(tx, run.id, ending)):
                return replies.post_answer(tx, run.id, ending)
