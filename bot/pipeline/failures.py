"""Turns that end without an answer: what the owner is told, and whether the turn waits."""

from typing import assert_never

from bot.agent import conversation, loop
from bot.agent.already_done import already_done
from bot.agent.loop import Halted
from bot.agent.models import outages
from bot.agent.models.prompt import FailureCause, ModelFailure
from bot.pipeline import queue, replies
from config.core import Tx
from config.i18n import _, moment
from config.providers import Tier
from config.tables import RunRow
from config.tables import outbox as outbox_table
from config.tables import runs as runs_table
from guard import audit, budget, credentials, outbox
from guard.budget import CapReached
from guard.payloads import Kind, Message


def handle(tx: Tx, run_id: int, ending: Halted | ModelFailure | CapReached) -> None:
    """End the turn with an explanation, or leave it open until its model is back."""
    if not isinstance(ending, Halted) and _can_do_without_model(tx, run_id):
        conversation.leave_out(tx, run_id)  # Buttons are quicker than waiting.
        replies.close(tx, run_id, loop.outcome(ending), Message(text=""))
    elif isinstance(ending, ModelFailure) and outages.postpone(tx, run_id, ending):
        _wait(tx, run_id, ending)
    else:
        _give_up(tx, run_id, ending)


def _can_do_without_model(tx: Tx, run_id: int) -> bool:
    return len(replies.fallbacks(tx, run_id)) == len(replies.inputs_of(tx, run_id)) > 0


def _give_up(tx: Tx, run_id: int, ending: Halted | ModelFailure | CapReached) -> None:
    key, done = None, already_done(tx, run_id)
    match ending:
        case Halted():
            text = _halt(ending)
        case ModelFailure():
            text = ending.advice()
            if ending.cause is FailureCause.KEY:
                credentials.note_refusal(tx, f"model:{ending.cause}")  # This reply is the notice.
            if ending.cause in (FailureCause.REJECTED, FailureCause.DECLINED):
                conversation.leave_out(tx, run_id)
        case CapReached():
            text, key = _cap(tx, run_id, ending)
        case _:
            assert_never(ending)
    reply = Message(text=f"{text}\n\n{done}" if done else text)
    replies.close(tx, run_id, loop.outcome(ending), reply, key=key)


def _cap(tx: Tx, run_id: int, reached: CapReached) -> tuple[str, str | None]:
    """Return the reply and, if it is the period's one notice that calls stop, that notice's key."""
    tiers, key = tx.settings.tiers(), budget.notice_key(reached)
    if tiers.get(Tier(tx.get(runs_table, run_id).tier)) != tiers.get(Tier.FAST):
        return _("What is left of your cap is too little for a stronger model; see /cost."), None
    if not tx.find(outbox_table, key=key):
        return budget.notice(tx, reached), key
    text = _("I cannot answer that before {when}; see /cost.")
    return text.format(when=moment(tx.local(reached.resets_at))), None


def _halt(reason: Halted) -> str:
    return {
        Halted.STEPS: _("I stopped at my limit for one answer. Say “go on” for the rest."),
        Halted.TIME: _("I stopped because this took too long. Say “go on” for the rest."),
        Halted.REPEAT: _("I stopped because I was repeating myself."),
    }[reason]


def _wait(tx: Tx, run_id: int, failure: ModelFailure) -> None:
    """Leave the turn open for its next try, and say so wherever the owner is waiting."""
    excuse(run_id, tx)
    for channel in {tx.get(runs_table, run_id).channel, *(row.channel for row in queue.ready(tx))}:
        outages.tell_in_chat(tx, run_id, f"waiting:{run_id}:{channel}", failure, channel)


def set_aside(tx: Tx, run_id: int) -> None:
    text = _("I crashed three times on your last message and have set it aside. Try rewording it.")
    conversation.leave_out(tx, run_id)
    audit.record(tx, "guard", "set_aside", f"run:{run_id}")
    replies.close(tx, run_id, "set_aside", Message(text=f"{text} {already_done(tx, run_id)}"))


def drop_history(tx: Tx, turn: RunRow) -> None:
    """Go on without the earlier conversation, which the provider rejects, and say so."""
    conversation.restart_at(tx, turn.id)
    text = _(
        "The provider rejected something in our recent messages, so I go on without them. "
        "Your reminders, cards and what I remember stay as they are."
    )
    key, sources = f"history:{turn.id}", [f"run:{turn.id}"]
    outbox.post(tx, key, Kind.REPLY, Message(text=text), channel=turn.channel, sources=sources)


def excuse(run_id: int, tx: Tx) -> None:
    """Take back the count of an attempt: a shutdown, a full disk or an outage is no crash."""
    tx.update(runs_table, run_id, attempts=tx.get(runs_table, run_id).attempts - 1)
