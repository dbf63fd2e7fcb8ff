"""Turns: each takes the waiting input, runs the agent loop on it, and ends in a reply.

`queue` picks the input, `context` builds the prompt, `honesty` checks the answer, and `replies`
posts it. `failures` takes every other ending.
"""

import asyncio
import logging
from functools import partial
from typing import NamedTuple

from structlog.contextvars import bound_contextvars

from bot.agent import loop, runs, toolbox
from bot.agent.incoming import InputKind
from bot.agent.loop import Agent, Answered
from bot.agent.models import gateway, outages
from bot.agent.models.recovery import Form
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


class _Turn(NamedTuple):
    run: Run
    circumstances: tuple[Settings, set[int]]
    """The settings and waiting inputs at its start. If they change, it need not wait to retry."""
    agent: Agent | None = None
    first: loop.PreparedStep | None = None


async def take_turns(core: Core) -> None:
    """Take one turn at a time, beginning with any that was interrupted."""
    tried_with = None
    async for alarm in core.watch(inbox):
        while _has_work(core, tried_with, alarm):
            # After a restart the attempt is committed before the prompt is built, so that it
            # counts even if the prompt kills Ivy.
            try:
                turn = _start(core, with_prompt=tried_with is not None)
            except Exception:  # Count the attempt. The turn meets the fault again, and reports it.
                turn = _start(core, with_prompt=False)
            if turn:
                tried_with = turn.circumstances
                with bound_contextvars(turn=turn.run.id, run=turn.run.id):
                    await _unless_stopped(turn)


def _has_work(core: Core, tried_with: tuple[Settings, set[int]] | None, alarm: Alarm) -> bool:
    """True if the open turn is due or, without one, if input is ready."""
    alarm.rung.clear()  # What has changed meanwhile is read now.
    with core.read() as tx:
        turn, waiting = runs.open_turn(tx), queue.waiting(tx)
        if _is_due(tx, turn, tried_with) if turn else queue.ready_among(tx, waiting):
            return True
    if turn or waiting:
        alarm.set_next_tick()  # It waits for its model, or for the rest of an album.
    return False


def _start(core: Core, *, with_prompt: bool) -> _Turn | None:
    """Resume the open turn or start one. `with_prompt` also prepares its first call, if it can."""
    with core.write() as tx:
        turn = runs.open_turn(tx)
        if turn and turn.attempts >= MOST_ATTEMPTS:
            failures.set_aside(tx, turn.id)
            turn = None
        if turn:
            if turn.retry_at:
                queue.join_approved_call(tx, turn)
            tx.update(runs_table, turn.id, attempts=turn.attempts + 1, retry_at=None)
            return _Turn(Run(core, turn.id), _circumstances(tx))
        if not (waiting := queue.ready(tx)):
            return None
        run = Run(core, runs.start(tx, MAIN_AGENT, channel=waiting[0].channel, attempts=1))
        queue.join(tx, tx.get(runs_table, run.id))
        begins_with_a_call = waiting[0].kind == InputKind.APPROVED_CALL
        # Loading litellm and embedding the question take too long for a transaction.
        if begins_with_a_call or not (with_prompt and gateway.is_warm()) or tx.settings.embedder():
            return _Turn(run, _circumstances(tx))
        ivy = _agent(tx.settings, context.search_by_words(tx, run.id))
        return _Turn(run, _circumstances(tx), ivy, loop.prepare(tx, run, ivy, Form()))


def _circumstances(tx: Tx) -> tuple[Settings, set[int]]:
    return tx.settings, {row.id for row in queue.ready(tx)}


def _is_due(tx: Tx, turn: RunRow, tried_with: tuple[Settings, set[int]] | None) -> bool:
    """False while the turn waits for its model, unless the owner wrote or changed settings."""
    if not (tried_with and outages.is_waiting(tx, turn)):
        return True
    settings, inputs = _circumstances(tx)
    return settings is not tried_with[0] or not inputs <= tried_with[1]


async def _unless_stopped(turn: _Turn) -> None:
    """Take the turn until it ends, fails or is stopped."""
    run = turn.run
    try:  # Only the owner's /stop, which comes as input, ends a turn from outside.
        await run.core.unless(_take(turn), inbox, lambda tx: tx.get(runs_table, run.id).ended_at)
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


async def _take(turn: _Turn) -> None:
    """Search memory, let the agent work, and reply."""
    run, first = turn.run, turn.first
    ivy = turn.agent or _agent(run.core.settings, await context.search(run))
    while True:
        ending, first = await loop.work(run, ivy, first), None
        with run.write() as tx:
            ending = honesty.unless_repairing(tx, run.id, ending)
            if not isinstance(ending, Answered):
                return failures.handle(tx, run.id, ending)
            if _reply(tx, run.id, ending):
                return None


def _agent(settings: Settings, searched: context.Searched) -> Agent:
    return Agent(
        context=partial(context.for_turn, searched),
        clean_context=partial(context.for_clean_step, searched),
        tools=toolbox.callable_in_chat,
        step_limit=STEP_LIMIT,
        most_dollars=settings.budget_daily * _SHARE_OF_A_DAY,
        last_step=_LAST_STEP,
        before_step=queue.join,
        finish=_reply,
        drop_history=failures.drop_history,
    )


def _reply(tx: Tx, run_id: int, answer: Answered) -> bool:
    """End the turn with this answer. False if the model first gets a step to back its words."""
    if honesty.ask_for_repair(tx, run_id, replies.answer_text(tx, run_id, answer)):
        return False
    replies.post_answer(tx, run_id, answer)
    return True
