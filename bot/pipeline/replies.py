"""A turn's ending in words. The owner always gets a plain answer, and no unbacked promise."""

import re
from typing import assert_never

from bot.agent import runs, transcript
from bot.agent.loop import Answered, Ending, Halted
from bot.agent.prompt import ModelFailure
from bot.agent.tool import NOTHING_TO_ADD, CallOutcome
from bot.agent.transcript import Role
from bot.pipeline import honesty, reports
from config.core import Tx
from config.i18n import _, moment
from config.providers import Tier
from config.tables import messages, outbox
from config.tables import runs as runs_table
from guard import budget
from guard.budget import CapReached

_OFFERED = "profile_offered"
_MARKER = re.compile(rf"[*_`]*{re.escape(NOTHING_TO_ADD)}[*_`.!]*(?!\()", re.IGNORECASE)
_OWN_TAGS = re.compile(
    r"^<(now|memory)>(?s:.{0,6000}?)</\1>\s*|^</?(?:now|memory|outside)>\s*"
    r"|^\[You sent the owner this, [^]\n]*]\s*",
    re.MULTILINE,
)
_LEAD_IN = re.compile(
    r"(?:\w+[,!.] )?(?:let me|i'll|i will|ich werde|einen moment)\b[^\n]{0,80}", re.I
)


def wording(tx: Tx, run_id: int, ending: Ending) -> str:
    """Empty when the announcements of the turn's changes have said it all."""
    match ending:
        case Answered():
            return _answer(tx, run_id, ending)
        case Halted():
            return f"{_halt(ending)} {reports.already_done(tx, run_id)}"
        case ModelFailure():
            return f"{ending.advice()}{_changes_stand(tx, run_id)}"
        case CapReached() if only_stronger_model_is_too_dear(tx, run_id):
            text = _("What is left of your cap is too little for a stronger model; see /cost.")
            return f"{text}{_changes_stand(tx, run_id)}"
        case CapReached():
            return f"{_cap(tx, ending)}{_changes_stand(tx, run_id)}"
        case _:
            assert_never(ending)


def answer_text(tx: Tx, run_id: int, answer: Answered) -> str:
    """The model's last words, after what it said while making changes."""
    last = _unmarked(answer.text)
    *steps, _last = transcript.of_run(tx, run_id)
    if not any(step.calls for step in steps):
        return last
    calls = runs.receipt(tx, run_id).tools
    changing = {tool for tool, result in calls if result == CallOutcome.CHANGED}
    earlier = []
    for step in steps:
        # Without calls it is an answer sent back for repair, which stands only if none replaced it.
        wanted = all(call.name in changing for call in step.calls) if step.calls else not last
        if step.head.role == Role.MODEL and wanted and not _LEAD_IN.fullmatch(step.head.text):
            earlier.append(_unmarked(step.head.text))
    return "\n\n".join(filter(None, dict.fromkeys([*earlier, last])))


def _unmarked(text: str) -> str:
    """Without the marks of Ivy's own prompt, which small models parrot."""
    return _OWN_TAGS.sub("", _MARKER.sub("", text)).strip()


def _answer(tx: Tx, run_id: int, answer: Answered) -> str:
    text = answer_text(tx, run_id, answer)
    notes = []
    if untruths := honesty.untruths(tx, run_id, text):
        for untruth in untruths:
            notes.append(untruth.correction)
            for sentence in untruth.sentences:
                text = text.replace(sentence, "")
        tx.update(messages, answer.message_id, text=text.strip())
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
    for note in notes:  # Apart from the model's own words, or a small model goes on repeating it.
        transcript.add(tx, run_id, Role.SENT, note)
    return "\n\n".join(filter(None, (text.strip(), *notes)))


def _changed_something(tx: Tx, run_id: int) -> bool:
    return any(outcome == CallOutcome.CHANGED for _tool, outcome in runs.receipt(tx, run_id).tools)


def _changes_stand(tx: Tx, run_id: int) -> str:
    return f"\n\n{reports.already_done(tx, run_id)}" if _changed_something(tx, run_id) else ""


def only_stronger_model_is_too_dear(tx: Tx, run_id: int) -> bool:
    tiers = tx.settings.tiers()
    return tiers.get(Tier(tx.get(runs_table, run_id).tier)) != tiers.get(Tier.FAST)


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
