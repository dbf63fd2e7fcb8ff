"""A turn's ending in words. The owner always gets a plain answer."""

import re
from typing import assert_never

from sqlalchemy import select

from bot.agent import runs, transcript
from bot.agent.loop import Answered, Ending, Halted
from bot.agent.models.prompt import ModelFailure
from bot.agent.outside import earlier_changes
from bot.agent.tool import NOTHING_TO_ADD, CallOutcome
from bot.agent.transcript import Role
from bot.memory import introduction
from bot.pipeline import honesty
from config.core import Tx
from config.i18n import _, moment
from config.providers import Tier
from config.tables import outbox, tool_calls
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
_LONGEST_ASIDE = 80
"""Characters of a remark like "Checking your calendar", which is no answer."""
_WORD = re.compile(r"[\w+-]+")
_LEAD_IN = re.compile(
    r"(?:\w+[,!.] )?(?:let me|i'll|i will|ich werde|einen moment)\b[^\n]{0,80}", re.I
)


def wording(tx: Tx, run_id: int, ending: Ending) -> str:
    """Empty when the announcements of the turn's changes have said it all."""
    match ending:
        case Answered():
            return _answer(tx, run_id, ending)
        case Halted():
            return f"{_halt(ending)}{_changes_stand(tx, run_id)}"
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
    """Return the answer after what the model said earlier in the turn, each thing once.

    Words beside calls that only read, or that failed, were written before their results.
    """
    steps = [step for step in transcript.of_run(tx, run_id) if step.head.role == Role.MODEL]
    steps = [step for step in steps if step.head.id != answer.message_id]
    calls = tx.rows(select(tool_calls).filter_by(run_id=run_id)) if steps else ()
    outcomes = {call.result_id: call.outcome for call in calls}
    said, aside = [], ""
    for step in steps:
        text, ended = _unmarked(step.head.text), {outcomes.get(each.id) for each in step.results}
        if not text or (step.calls and _LEAD_IN.fullmatch(text)):
            continue
        if not step.calls or ended - {CallOutcome.READ} == {CallOutcome.CHANGED}:
            said.append(text)
        elif len(text) > _LONGEST_ASIDE or CallOutcome.CHANGED not in outcomes.values():
            aside = text
    # A model that ends with nothing to add takes what it last wrote as delivered.
    texts = [*said, _unmarked(answer.text) or aside]
    return "\n\n".join(_without_repeats(list(filter(None, texts))))


def _without_repeats(texts: list[str]) -> list[str]:
    """Leave out each text that another one contains."""
    kept: dict[str, str] = {}
    for text in texts:
        words = f" {' '.join(_WORD.findall(text.casefold())) or text} "
        if not any(words in other for other in kept):
            kept = {other: whole for other, whole in kept.items() if other not in words}
            kept[words] = text
    return list(kept.values())


def _unmarked(text: str) -> str:
    """Without the marks of Ivy's own prompt, which small models parrot."""
    return _OWN_TAGS.sub("", _MARKER.sub("", text)).strip()


def _answer(tx: Tx, run_id: int, answer: Answered) -> str:
    text = answer_text(tx, run_id, answer)
    notes = []
    if correction := honesty.correction(tx, run_id, text):
        notes.append(correction)
    elif not text and not changed_something(tx, run_id):
        notes.append(_("The model gave me no usable answer. Please ask again, or try /deep."))
    elif text and answer.truncated:
        notes.append(_("(That hit my length limit. Say “go on” for the rest.)"))
    elif text and not tx.mark(_OFFERED) and introduction.is_due(tx, run_id):
        tx.set_mark(_OFFERED, tx.now.isoformat())
        notes.append(
            _(
                "By the way, I know nothing about you yet. Tell me your name, your work and how "
                "you like your answers, and I will write it into USER.md – saved only on your tap."
            )
        )
    for note in notes:  # Apart from the model's own words, or a small model goes on repeating it.
        transcript.add(tx, run_id, Role.SENT, note, outside=bool(correction) and answer.outside)
    return "\n\n".join(filter(None, (text.strip(), *notes)))


def changed_something(tx: Tx, run_id: int) -> bool:
    return any(outcome == CallOutcome.CHANGED for _tool, outcome in runs.receipt(tx, run_id).tools)


def _changes_stand(tx: Tx, run_id: int) -> str:
    return f"\n\n{done}" if (done := earlier_changes.already_done(tx, run_id)) else ""


def only_stronger_model_is_too_dear(tx: Tx, run_id: int) -> bool:
    tiers = tx.settings.tiers()
    return tiers.get(Tier(tx.get(runs_table, run_id).tier)) != tiers.get(Tier.FAST)


def _halt(reason: Halted) -> str:
    return {
        Halted.STEPS: _("I stopped at my limit for one answer. Say “go on” for the rest."),
        Halted.TIME: _("I stopped because this took too long. Say “go on” for the rest."),
        Halted.REPEAT: _("I stopped because I was repeating myself."),
    }[reason]


def _cap(tx: Tx, reached: CapReached) -> str:
    if not tx.find(outbox, key=budget.notice_key(reached)):
        return budget.notice(tx, reached)
    text = _("I cannot answer that before {when}; see /cost.")
    return text.format(when=moment(tx.local(reached.resets_at)))
