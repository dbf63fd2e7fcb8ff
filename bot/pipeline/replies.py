"""A turn's ending in words. The owner always gets a plain answer, and no unbacked promise."""

from typing import assert_never

from sqlalchemy import select

from bot.agenda import reminders
from bot.agent import runs, transcript
from bot.agent.loop import Answered, Ending, Halted
from bot.agent.prompt import ModelFailure
from bot.agent.tool import NOTHING_TO_ADD, CallOutcome
from bot.agent.transcript import Role
from bot.pipeline import promises, reports
from config.core import Tx
from config.i18n import _, moment
from config.tables import messages, outbox, tool_calls
from guard import budget
from guard.budget import CapReached

_STORING_TOOLS = ("set_reminder", "change_reminder")
_OFFERED = "profile_offered"
_REPAIR = (
    "[Your last answer was not sent: it promises or claims something that nothing stored backs. "
    "Call set_reminder now, or answer again without the promise.]"
)


def ask_for_repair(tx: Tx, run_id: int, ending: Ending) -> bool:
    """Give the model one chance to back a promise. True if it now has that chance."""
    if not (isinstance(ending, Answered) and _unbacked(tx, run_id, ending.text)):
        return False
    if tx.find(messages, run_id=run_id, role=Role.NOTE):
        return False
    transcript.add(tx, run_id, Role.NOTE, _REPAIR)
    return True


def wording(tx: Tx, run_id: int, ending: Ending) -> str:
    """Empty when the announcements of the turn's changes have said it all."""
    match ending:
        case Answered():
            return _answer(tx, run_id, ending)
        case Halted():
            return f"{_halt(ending)} {reports.already_done(tx, run_id)}"
        case ModelFailure():
            return f"{ending.advice()}{_changes_stand(tx, run_id)}"
        case CapReached():
            return f"{_cap(tx, ending)}{_changes_stand(tx, run_id)}"
        case _:
            assert_never(ending)


def _answer(tx: Tx, run_id: int, answer: Answered) -> str:
    text = answer.text.strip().removesuffix(NOTHING_TO_ADD).strip()
    notes = []
    if broken := _unbacked(tx, run_id, text):
        for sentence in broken:
            text = text.replace(sentence, "")
        notes.append(
            _(
                "⚠️ I have stored no reminder or follow-up for this, so I will not come back to it "
                "by myself. To be reminded, use for example `/remind 17:00 call Ines`."
            )
        )
    elif not text and not _changed_something(tx, run_id):
        notes.append(_("The model gave me no usable answer. Please ask again, or try /deep."))
    elif text and answer.truncated:
        notes.append(_("(That hit my length limit. Say “go on” for the rest.)"))
    elif text and not tx.mark(_OFFERED) and not tx.home.knows_owner():
        tx.set_mark(_OFFERED, tx.now.isoformat())
        notes.append(
            _(
                "By the way, I know nothing about you yet. Tell me your name, your work and how "
                "you like your answers, and I will write it into USER.md – saved only on your tap."
            )
        )
    said = "\n\n".join(filter(None, (text.strip(), *notes)))
    if notes:  # The conversation has to hold what the owner really read.
        tx.update(messages, answer.message_id, text=said)
    return said


def _unbacked(tx: Tx, run_id: int, text: str) -> list[str]:
    attempts = tx.rows(
        select(tool_calls.c.outcome, messages.c.parent_id)
        .join_from(tool_calls, messages)
        .where(tool_calls.c.run_id == run_id, tool_calls.c.tool.in_(_STORING_TOOLS))
        .order_by(tool_calls.c.id)
    )
    last_step = {each.outcome for each in attempts if each.parent_id == attempts[-1].parent_id}
    if last_step - {CallOutcome.REPEATED} == {CallOutcome.CHANGED}:
        return []
    if not promises.unbacked(text, []):  # Nearly always, and then the reminders need no reading.
        return []
    existing = [(row.text, tx.local(row.due_at)) for row in reminders.upcoming(tx)]
    return promises.unbacked(text, existing)


def _changed_something(tx: Tx, run_id: int) -> bool:
    return any(outcome == CallOutcome.CHANGED for _tool, outcome in runs.receipt(tx, run_id).tools)


def _changes_stand(tx: Tx, run_id: int) -> str:
    return f"\n\n{reports.already_done(tx, run_id)}" if _changed_something(tx, run_id) else ""


def _halt(reason: Halted) -> str:
    return {
        Halted.STEPS: _("I stopped: this took more steps than I allow myself."),
        Halted.TIME: _("I stopped: this took longer than I allow myself."),
        Halted.REPEAT: _("I stopped because I was repeating myself."),
    }[reason]


def _cap(tx: Tx, reached: CapReached) -> str:
    if not tx.find(outbox, key=budget.notice_key(reached)):
        return budget.notice(tx, reached)
    text = _("I cannot answer that before {when}; see /cost.")
    return text.format(when=moment(tx.local(reached.resets_at)))
