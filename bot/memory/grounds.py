"""What the last answer rested on, from stored rows alone."""

from sqlalchemy import func, select

from bot.agent import runs as run_store
from bot.agent.outside import symmetry
from bot.agent.tool import CallOutcome
from bot.memory import supplies
from bot.memory.supplies import How
from bot.memory.wording import Answer
from config.core import Tx
from config.i18n import _, dollars, moment, number
from config.refs import parse_ref
from config.tables import charges, messages, runs, summaries
from config.tables.memory import journal, memories
from config.tables.search import passages
from guard.text import literal

_MOST = 20


def of_last_turn(answer: Answer) -> None:
    tx = answer.tx
    ended = select(runs).where(runs.c.agent == run_store.MAIN_AGENT, runs.c.ended_at.is_not(None))
    if not (run := tx.first(ended.order_by(runs.c.id.desc()).limit(1))):
        answer.add(_("I have not answered anything with a model yet."))
        return
    text = _("My answer of {when} had our recent conversation in view.")
    answer.add(text.format(when=moment(tx.local(run.ended_at))))
    _supplied(answer, run.id)
    receipt = run_store.receipt(tx, run.id)
    calls = [f"{literal(name)}: {_outcome(outcome)}" for name, outcome in receipt.tools]
    answer.section(_("Tools"), calls)
    _summary(answer, run.id)
    if tx.find(messages, run_id=run.id, outside=True):
        answer.add(_("Outside text was in view: words from mail, pages, files or other agents."))
    answer.section(symmetry.report_title(), [*map(literal, symmetry.report_lines(tx, run.id))])
    answer.add(_cost(tx, run.id, receipt))


def _supplied(answer: Answer, run_id: int) -> None:
    given = supplies.of_runs(answer.tx, [run_id])
    titles = {
        How.STANDING: _("Always in view"),
        How.PRIMED: _("Found for your message"),
        How.RECALLED: _("Looked up"),
    }
    for how, title in titles.items():
        refs = [row.ref for row in given if row.how == how]
        answer.section(title, [_line(answer, ref) for ref in refs[:_MOST]], len(refs))
    if not given:
        answer.add(_("It used nothing from memory."))


def _line(answer: Answer, ref: str) -> str:
    name, row_id = parse_ref(ref)
    tables = {"memory": memories, "journal": journal, "message": messages, "passage": passages}
    if not (name in tables and (row := answer.tx.find(tables[name], id=int(row_id))) and row.text):
        return _("something that I no longer keep")
    if name == "memory":
        return answer.entry(row)
    if name == "journal":
        return answer.log_line(row)
    return answer.message(ref, row, row.speaker if name == "passage" else "")


def _summary(answer: Answer, run_id: int) -> None:
    """The boundary that stood when the run took its last step, not one drawn since."""
    tx = answer.tx
    last_step = tx.value(select(func.max(messages.c.id)).filter_by(run_id=run_id)) or 0
    drawn_before = func.coalesce(summaries.c.message_id, summaries.c.up_to) < last_step
    boundary = tx.first(select(summaries).where(drawn_before).order_by(summaries.c.id.desc()))
    if boundary and boundary.message_id:
        line = _line(answer, f"message:{boundary.message_id}")
        answer.section(_("Summary of the earlier conversation"), [line])


def _outcome(outcome: str) -> str:
    words: dict[str, str] = {
        CallOutcome.READ: _("read only"),
        CallOutcome.CHANGED: _("changed or proposed something"),
        CallOutcome.REFUSED: _("was refused"),
        CallOutcome.INVALID: _("was called wrongly"),
        CallOutcome.REPEATED: _("was not run twice"),
        CallOutcome.CRASHED: _("crashed"),
    }
    return words[outcome]


def _cost(tx: Tx, run_id: int, receipt: run_store.Receipt) -> str:
    charged = select(charges).where(charges.c.run_id == run_id, charges.c.state != "released")
    models = dict.fromkeys(f"`{row.item}`" for row in tx.rows(charged.order_by(charges.c.id)))
    return _("Model: {models}. Calls: {calls}, tokens: {tokens}, cost: {price}.").format(
        models=", ".join(models) or _("none"),
        calls=receipt.model_calls,
        tokens=number(receipt.tokens),
        price=_("price unknown") if receipt.dollars is None else dollars(receipt.dollars),
    )
