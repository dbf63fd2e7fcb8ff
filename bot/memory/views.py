"""What `/memory` and `/why` show."""

from collections.abc import Iterator

from sqlalchemy import Table, func, select

from bot.agent import runs as run_store
from bot.agent.outside import symmetry
from bot.agent.tool import CallOutcome
from bot.memory import entries, journal, ratings, retrievals, scores
from bot.memory.display import MemoryReply, details, heading, label
from bot.memory.kinds import EntryState, Kind, Trust
from bot.memory.retrievals import Retrieval
from bot.memory.search import finding
from config.core import Tx
from config.i18n import _, day, dollars, moment, number
from config.refs import ids, parse_ref
from config.tables import charges, messages, runs, sources, summaries
from config.tables.memory import MemoryRow, memories, mentions
from config.tables.memory import journal as journal_table
from config.tables.search import passages
from guard.text import literal

_FEW = 5
_MANY = 30
_ACTIVE = memories.c.state == EntryState.ACTIVE
_NEWEST_FIRST = select(memories).where(_ACTIVE).order_by(memories.c.id.desc())
_MOST = 20


def overview(answer: MemoryReply) -> None:
    tx = answer.tx
    counts = per_kind(tx)
    totals = [f"{heading(kind)}: {number(counts[kind])}" for kind in Kind if kind in counts]
    answer.add(" · ".join(totals) or _("I have no entries yet. Tell me what to remember."))
    _list(answer, Kind.RULE, _MANY)
    others = _NEWEST_FIRST.where(memories.c.kind.not_in((Kind.RULE, Kind.THREAD))).limit(_FEW)
    answer.section(_("Latest entries"), [*map(answer.entry, tx.rows(others))])
    _list(answer, Kind.THREAD, _FEW)
    answer.add(finding.shortfall(tx))
    if ratings.agreement(tx).sample:
        answer.add(ratings.judge_standing(tx))


def per_kind(tx: Tx) -> dict[str, int]:
    counted = select(memories.c.kind, func.count()).where(_ACTIVE).group_by(memories.c.kind)
    return {kind: count for kind, count in tx.rows(counted)}  # noqa: C416


def of_kind(answer: MemoryReply, kind: Kind) -> None:
    # Rules are limited by their room, and the owner has to be able to see every one.
    _list(answer, kind, None if kind is Kind.RULE else _MANY)
    if not answer.blocks:
        answer.add(f"{heading(kind)}: {_('none')}")


def log(answer: MemoryReply) -> None:
    lines = journal.of_day(answer.tx, answer.tx.local().date())
    answer.section(_("Today's log"), [*map(answer.log_line, lines[-_MANY:])], len(lines))
    if not lines:
        answer.add(_("Today's log is empty."))


def search(answer: MemoryReply, words: str) -> None:
    hits = finding.by_words(answer.tx, finding.Query(words, limit=_FEW * 2, apart=True))
    kept = [hit for hit in hits if parse_ref(hit.ref).kind == "memory"]
    # Ivy's own messages include her answers to this very command.
    own = [hit for hit in hits if parse_ref(hit.ref).kind == "message" and hit.speaker != "owner"]
    said = [hit for hit in hits if hit not in (*kept, *own)]
    answer.section(_("Entries"), [*map(answer.hit, kept)])
    answer.section(_("Messages"), [*map(answer.hit, said[:_FEW])])
    if not answer.blocks:
        answer.add(_("No entry or message matches that. /memory shows what I have."))


def one_entry(answer: MemoryReply, entry: MemoryRow) -> None:
    tx = answer.tx
    answer.shows(f"memory:{entry.id}", entry.trust == Trust.OUTSIDE)
    labels = (entry.kind, entry.progress, entry.lifetime, entry.trust, entry.state)
    answer.add(
        f"**#{entry.id}** {literal(entry.text)}",
        ", ".join(map(label, filter(None, labels))),
        "\n".join(f"**{name}:** {value}" for name, value in particulars(tx, entry) if value),
    )
    answer.section(_("Replaced by"), [*map(answer.entry, entries.successors(tx, entry))])
    earlier = entries.history(tx, entry)
    answer.section(_("Replaces"), [*map(answer.entry, earlier[:_MANY])], len(earlier))
    answer.section(_("Linked entries"), [*map(answer.entry, linked(tx, entry))])


def _list(answer: MemoryReply, kind: Kind, most: int | None) -> None:
    rows = answer.tx.rows(_NEWEST_FIRST.filter_by(kind=kind).limit(most))
    total = answer.tx.value(select(func.count()).where(_ACTIVE, memories.c.kind == kind))
    answer.section(heading(kind), [*map(answer.entry, rows)], total)


def particulars(tx: Tx, entry: MemoryRow) -> Iterator[tuple[str, str]]:
    """Yield names, with their values in Markdown."""
    for _column, name, text in details(entry):
        yield name, literal(text)
    yield _("Source"), f"{_source(tx, entry)}, {moment(tx.local(entry.created_at))}"
    last = day(tx.local(entry.confirmed_at).date())
    yield _("Said"), _("{count}×, last on {day}").format(count=number(entry.times), day=last)
    if entry.kind == Kind.ANTIPATTERN:
        yield _("Severity"), str(entry.severity)
    if entry.kind == Kind.PATTERN:
        yield _("Score"), f"{scores.score(tx, entry):.0%}"
    else:
        yield _("Confidence"), f"{scores.confidence(tx, entry):.0%}"
    if rating := ratings.by_owner(tx, f"memory:{entry.id}"):
        yield _("Your rating"), "👍" if rating.good else "👎"
    yield _("About"), literal(", ".join(entries.names(tx, entry)))
    yield _("Specialist"), literal(entry.field or "")


def _source(tx: Tx, entry: MemoryRow) -> str:
    words = {
        "message": _("our conversation"),
        "inbox": _("our conversation"),
        "journal": _("a handover"),
        "memory": _("earlier entries"),
    }
    origins = (parse_ref(ref).kind for ref in _origins(tx, entry))
    named = dict.fromkeys(words[origin] for origin in origins if origin in words)
    return ", ".join([*named, _("written by {writer}").format(writer=literal(entry.writer))])


def _origins(tx: Tx, entry: MemoryRow) -> list[str]:
    return [row.source for row in tx.rows(select(sources).filter_by(derived=f"memory:{entry.id}"))]


def linked(tx: Tx, entry: MemoryRow) -> list[MemoryRow]:
    """Return what it was made from, and what concerns the same people or projects."""
    made_from = ids(_origins(tx, entry), "memory")
    alike = select(mentions.c.memory_id).where(mentions.c.name.in_(entries.names(tx, entry)))
    related = memories.c.id.in_(made_from) | (_ACTIVE & memories.c.id.in_(alike))
    query = select(memories).where(related, memories.c.id != entry.id)
    return [*tx.rows(query.order_by(memories.c.id.desc()).limit(_FEW * 2))]


def of_last_turn(answer: MemoryReply) -> None:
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


def _supplied(answer: MemoryReply, run_id: int) -> None:
    given = retrievals.of_runs(answer.tx, [run_id])
    titles = {
        Retrieval.STANDING: _("Always in view"),
        Retrieval.PRIMED: _("Found for your message"),
        Retrieval.RECALLED: _("Looked up"),
    }
    for how, title in titles.items():
        refs = [row.ref for row in given if row.how == how]
        answer.section(title, [_line(answer, ref) for ref in refs[:_MOST]], len(refs))
    if not given:
        answer.add(_("It used nothing from memory."))


def _line(answer: MemoryReply, ref: str) -> str:
    name, row_id = parse_ref(ref)
    tables: dict[str, Table] = {
        "memory": memories,
        "journal": journal_table,
        "message": messages,
        "passage": passages,
    }
    if not (name in tables and (row := answer.tx.find(tables[name], id=int(row_id))) and row.text):
        return _("something that I no longer keep")
    if name == "memory":
        return answer.entry(row)
    if name == "journal":
        return answer.log_line(row)
    return answer.message(ref, row, row.speaker if name == "passage" else "")


def _summary(answer: MemoryReply, run_id: int) -> None:
    """Add the summary that stood when the run took its last step, not one made since."""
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
