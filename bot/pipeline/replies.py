"""The end of a turn: the model's answer is tidied, checked and put in the outbox."""

import re
from collections.abc import Callable, Sequence

from sqlalchemy import bindparam, select

from bot.agent import loop, runs, transcript
from bot.agent.feature import fallback_for
from bot.agent.loop import Answered
from bot.agent.tool import NOTHING_TO_ADD, CallOutcome
from bot.agent.transcript import Role
from bot.memory import primer
from bot.memory.search import index
from bot.pipeline import honesty, summary
from config.core import Tx
from config.i18n import _
from config.tables import InboxRow, inbox, tool_calls
from config.tables import runs as runs_table
from guard import outbox
from guard.payloads import Kind, Message

_OFFERED = "profile_offered"
_INPUTS = select(inbox).where(inbox.c.run_id == bindparam("run")).order_by(inbox.c.id)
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


def post_answer(tx: Tx, run_id: int, answer: Answered) -> None:
    """End the turn with its answer. None is sent if the announcements have said it all."""
    message = Message(text=_with_notes(tx, run_id, answer), recorded=True, outside=answer.outside)
    close(tx, run_id, loop.outcome(answer), message, source=f"message:{answer.message_id}")
    summary.compact_if_long(tx, run_id)
    index.add_conversation(tx)


def close(
    tx: Tx, run_id: int, outcome: str, reply: Message, *, key: str | None = None, source: str = ""
) -> None:
    """End the run and post its reply. Commands that it left undone then run without a model."""
    channel = tx.get(runs_table, run_id).channel
    runs.end(tx, run_id, outcome)
    if reply.text:
        key, sources = key or f"reply:{run_id}", [f"run:{run_id}", source]
        outbox.post(tx, key, Kind.REPLY, reply, channel=channel, sources=sources)
    if not (reply.recorded and "?" in reply.text):  # Unless the model asks back.
        for fallback in fallbacks(tx, run_id):
            fallback(tx)


def inputs_of(tx: Tx, run_id: int) -> Sequence[InboxRow]:
    return tx.rows(_INPUTS, run=run_id)


def fallbacks(tx: Tx, run_id: int) -> list[Callable[[Tx], None]]:
    """Return the fallbacks of the commands passed to this turn, if it has changed nothing."""
    handed = [each for row in inputs_of(tx, run_id) if (each := fallback_for(tx, row))]
    return handed if handed and not _changed_something(tx, run_id) else []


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
    """Remove the marks of Ivy's own prompt, which small models repeat."""
    return _OWN_TAGS.sub("", _MARKER.sub("", text)).strip()


def _with_notes(tx: Tx, run_id: int, answer: Answered) -> str:
    """Return the answer's text, with a line from Ivy's code under it if it needs one."""
    text = answer_text(tx, run_id, answer)
    notes = []
    if correction := honesty.correction(tx, run_id, text):
        notes.append(correction)
    elif not text and not _changed_something(tx, run_id):
        notes.append(_("The model gave me no usable answer. Please ask again, or try /deep."))
    elif text and answer.truncated:
        notes.append(_("(That hit my length limit. Say “go on” for the rest.)"))
    elif text and primer.needs_introduction(tx, run_id) and not tx.mark(_OFFERED):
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


def _changed_something(tx: Tx, run_id: int) -> bool:
    return any(outcome == CallOutcome.CHANGED for _tool, outcome in runs.receipt(tx, run_id).tools)
