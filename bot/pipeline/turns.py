"""The pipeline after `intake`: context, decision and tool action (the loop), then the reply."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import select
from structlog.contextvars import bound_contextvars

from bot.agent import conversation, loop, runs, toolbox
from bot.agent.feature import fallback_for
from bot.agent.loop import Agent, Answered, Ending
from bot.agent.models import outages
from bot.agent.models.prompt import FailureCause, ModelFailure
from bot.agent.outside import earlier_changes
from bot.agent.runs import MAIN_AGENT, Run, RunOver
from bot.pipeline import context, honesty, queue, replies, summary
from config import faults
from config.core import Core, Row, Tx
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from config.tables import inbox
from config.tables import outbox as outbox_table
from config.tables import runs as runs_table
from config.wakeups import Alarm
from guard import audit, budget, credentials, outbox, storage
from guard.budget import CapReached
from guard.payloads import Kind, Message

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
STEP_LIMIT = 24
_SHARE_OF_A_DAY = 0.5
_LAST_STEP = (
    "[This is your last step. Call no tool: say briefly what is done and, if anything is left, "
    'what, and that the owner can say "go on".]'
)


async def take_turns(core: Core) -> None:
    """One turn at a time, beginning with any that was interrupted."""
    tried_with = None
    async for alarm in core.watch(inbox):
        while run := _next_turn(core, tried_with, alarm):
            with core.read() as tx:
                tried_with = _circumstances(tx)
            with bound_contextvars(turn=run.id, run=run.id):
                await _unless_stopped(run)


async def _turn(run: Run) -> None:
    searched = await context.search(run)
    ivy = Agent(
        context=partial(context.for_turn, searched),
        clean_context=partial(context.for_clean_step, searched),
        tools=toolbox.callable_in_chat,
        step_limit=STEP_LIMIT,
        most_dollars=run.core.settings.budget_daily * _SHARE_OF_A_DAY,
        last_step=_LAST_STEP,
        before_step=queue.join,
        drop_history=_drop_history,
    )
    while True:
        ending = await loop.work(run, ivy)
        with run.write() as tx:
            ending = honesty.unless_repairing(tx, run.id, ending)
            if isinstance(ending, ModelFailure | CapReached) and _can_do_without_model(tx, run.id):
                conversation.leave_out(tx, run.id)  # Buttons are quicker than waiting.
                _close(tx, run.id, loop.outcome(ending), Message(text=""))
                return
            if isinstance(ending, ModelFailure) and outages.postpone(tx, run.id, ending):
                _wait(tx, run.id, ending)
                return
            said = replies.answer_text(tx, run.id, ending) if isinstance(ending, Answered) else None
            if said is None or not honesty.ask_for_repair(tx, run.id, said):
                _reply(tx, run.id, ending)
                return


def _wait(tx: Tx, run_id: int, failure: ModelFailure) -> None:
    """Leave the turn open for its next try, and say so wherever the owner is waiting."""
    _excuse(run_id, tx)
    for channel in {row.channel for row in (tx.get(runs_table, run_id), *queue.ready(tx))}:
        outages.tell_in_chat(tx, run_id, f"waiting:{run_id}:{channel}", failure, channel)


def _drop_history(tx: Tx, turn: Row) -> None:
    conversation.restart_at(tx, turn.id)
    text = _(
        "The provider rejected something in our recent messages, so I go on without them. "
        "Your reminders, cards and what I remember stay as they are."
    )
    key, sources = f"history:{turn.id}", [f"run:{turn.id}"]
    outbox.post(tx, key, Kind.REPLY, Message(text=text), channel=turn.channel, sources=sources)


def _circumstances(tx: Tx) -> tuple[Settings, set[int]]:
    return tx.settings, {row.id for row in queue.ready(tx)}


def _is_due(tx: Tx, turn: Row, tried_with: tuple[Settings, set[int]] | None) -> bool:
    """A turn that waits for its model tries early once the owner writes or changes settings."""
    if not (tried_with and outages.is_waiting(tx, turn)):
        return True
    settings, inputs = _circumstances(tx)
    return settings is not tried_with[0] or not inputs <= tried_with[1]


def _next_turn(
    core: Core, tried_with: tuple[Settings, set[int]] | None, alarm: Alarm
) -> Run | None:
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
            _set_aside(tx, turn.id)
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


async def _unless_stopped(run: Run) -> None:
    try:  # Only the owner's /stop, which comes as input, ends a turn from outside.
        await run.core.unless(_turn(run), inbox, lambda tx: tx.get(runs_table, run.id).ended_at)
    except RunOver:
        pass
    except UserError as problem:
        with run.core.write() as tx:
            _close(tx, run.id, "problem", Message(text=str(problem)))
    except asyncio.CancelledError:
        with run.core.write() as tx:
            _excuse(run.id, tx)
        raise
    except Exception as error:
        if faults.storage_trouble(error):
            await storage.commit_with_retry(run.core, partial(_excuse, run.id))
            raise
        log.exception("turn crashed")


def _excuse(run_id: int, tx: Tx) -> None:
    """A shutdown, a full disk or a provider's outage is no crash."""
    tx.update(runs_table, run_id, attempts=tx.get(runs_table, run_id).attempts - 1)


def _reply(tx: Tx, run_id: int, ending: Ending) -> None:
    text = replies.wording(tx, run_id, ending)
    if isinstance(ending, Answered):
        message = Message(text=text, recorded=True, outside=ending.outside)
        _close(tx, run_id, loop.outcome(ending), message, source=f"message:{ending.message_id}")
        summary.compact_if_long(tx, run_id)
        return
    if isinstance(ending, ModelFailure) and ending.trouble is FailureCause.KEY:
        credentials.note_refusal(tx, f"model:{ending.trouble}")  # This reply is the notice.
    if isinstance(ending, ModelFailure) and ending.trouble in (
        FailureCause.REJECTED,
        FailureCause.DECLINED,
    ):
        conversation.leave_out(tx, run_id)
    key = _as_the_caps_notice(tx, run_id, ending) if isinstance(ending, CapReached) else None
    _close(tx, run_id, loop.outcome(ending), Message(text=text), key=key)


def _as_the_caps_notice(tx: Tx, run_id: int, reached: CapReached) -> str | None:
    """The key of the period's one notice, if this reply is the first to say that calls stop."""
    key = budget.notice_key(reached)
    if tx.find(outbox_table, key=key) or replies.only_stronger_model_is_too_dear(tx, run_id):
        return None
    return key


def _set_aside(tx: Tx, run_id: int) -> None:
    text = _("I crashed three times on your last message and have set it aside. Try rewording it.")
    conversation.leave_out(tx, run_id)
    audit.record(tx, "guard", "set_aside", f"run:{run_id}")
    _close(
        tx, run_id, "set_aside", Message(text=f"{text} {earlier_changes.already_done(tx, run_id)}")
    )


def _close(
    tx: Tx, run_id: int, outcome: str, reply: Message, *, key: str | None = None, source: str = ""
) -> None:
    runs.end(tx, run_id, outcome)
    if reply.text:
        channel = tx.get(runs_table, run_id).channel
        key, sources = key or f"reply:{run_id}", [f"run:{run_id}", source]
        outbox.post(tx, key, Kind.REPLY, reply, channel=channel, sources=sources)
    if not (reply.recorded and "?" in reply.text):  # Unless the model asks back.
        for fallback in _fallbacks(tx, run_id):
            fallback(tx)


def _inputs(tx: Tx, run_id: int) -> Sequence[Row]:
    return tx.rows(select(inbox).where(inbox.c.run_id == run_id).order_by(inbox.c.id))


def _fallbacks(tx: Tx, run_id: int) -> list[Callable[[Tx], None]]:
    """Return the fallbacks of the commands passed to this turn, if it has changed nothing."""
    handed = [each for row in _inputs(tx, run_id) if (each := fallback_for(tx, row))]
    return handed if handed and not replies.changed_something(tx, run_id) else []


def _can_do_without_model(tx: Tx, run_id: int) -> bool:
    return len(_fallbacks(tx, run_id)) == len(_inputs(tx, run_id)) > 0
