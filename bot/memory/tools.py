"""Tools to keep and to find what should outlast the conversation."""

import re
from dataclasses import replace
from typing import Any, Literal

from bot.agent.cards import changes
from bot.agent.handles import Handle
from bot.agent.promises import ClaimKind
from bot.agent.runs import MAIN_AGENT
from bot.agent.tool import Agents, Call, Reading, Risk, tool
from bot.memory import entries, learning, lines, owner, retrievals, text_keys
from bot.memory.entries import Draft, Kept
from bot.memory.kinds import EntryState, Kind, Lifetime, Trust
from bot.memory.primer import PrimerLine
from bot.memory.retrievals import Retrieval
from bot.memory.search import finding
from bot.memory.search.finding import Hit, Query
from bot.memory.undo import RestoreMemories
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.refs import parse_ref
from config.tables.memory import MemoryRow, memories
from guard.text import literal

_HITS = 6
_ENTRY_ID = re.compile(r"#(\d{1,9})\b")


@tool(risk=Risk.LOCAL, proves=[ClaimKind.MEMORY])
async def remember(
    call: Call,
    text: str,
    quote: str = "",
    kind: Literal["fact", "rule", "decision", "style", "thread", "antipattern"] = "fact",
    topic: str = "",
    about: str = "",
    why: str = "",
    instead: str = "",
    replaces: int = 0,
    permanent: bool = False,
) -> Reading | None:
    """Keep one lasting thing. quote: the owner's exact words. replaces: id of the entry it
    corrects, whose kind stays. permanent: always in view. topic: what has one value at a time,
    like "home". about: names. Your mistake: antipattern, its rule in instead."""
    mistake = Kind(kind) is Kind.ANTIPATTERN
    asked = Draft(
        text,
        Trust.OUTSIDE,
        MAIN_AGENT,
        Kind(kind),
        Lifetime.PERMANENT if permanent else None,
        topic,
        about.split(","),
        replaces,
        reason=why,
        alternatives="" if mistake else instead,
        advice=instead if mistake else "",
    )
    with call.run.write() as tx:
        said = owner.said_in(tx, [call.run.id])
        quoted = owner.find_quote(said, quote or text)
        if not quoted and [len(each.sentences) for each in said] == [1]:
            quoted = said[0]
        origins = [quoted] if quoted else said
        sources = [call.source, *(each.ref for each in origins)]
        said_at = origins[-1].at if origins else tx.now
        draft = learning.as_correction(tx, learning.as_owners_word(asked, quoted))
        if old := entries.find(tx, replaces):  # This message may have waited in the queue.
            said_at = said_at if mistake else max(said_at, old.confirmed_at)
        draft = replace(draft, at=said_at)
        if not (call.tainted or call.approved):
            if known := learning.known_mistake(tx, draft):
                counted = learning.count_again(tx, known, said_at, sources[-1])
                text = f"Counted on #{counted.id}: {counted.times}×. Its wording and rule stay."
                return Reading(text, outside=False)
            words = " ".join(each.text for each in origins)
            given = retrievals.entry_ids(tx, [call.run.id])
            if not isinstance(reworded := learning.in_known_words(tx, draft, words, given), Draft):
                return _known(reworded)
            draft = reworded
        learning.check_replaceable(tx, draft)
        if call.tainted:
            _take_symmetry_test(tx, call, draft, quote)
            draft = asked
        kept = entries.keep(tx, draft, sources)
        if not (kept.is_new or kept.replaced):
            return _known(kept.entry)
        _announce(tx, call, kept)
    return None


@tool(risk=Risk.READ, agents=Agents.CHAT | Agents.ROUTINE, scan_for_orders=False)
async def recall(call: Call, query: str) -> Reading:
    """Search memory and past conversation, or read entries: "#12 #15"."""
    with call.run.core.read() as tx:
        said = owner.said_in(tx, [call.run.id])
        asked_at = call.asked_at(tx) if call.channel else None
    refs = [f"memory:{number}" for number in _ENTRY_ID.findall(query)[:_HITS]]
    hits: dict[str, Hit] = {}
    if not refs or any(map(str.isalpha, query)):
        before = said[0].message_id if said else None
        asking = Query(query, _HITS, apart=True, before_message=before, asked_at=asked_at)
        hits = {hit.ref: hit for hit in await finding.find(call.run.core, asking, call.run)}
    found: dict[str, PrimerLine] = {}
    with call.run.write() as tx:
        for ref in (*refs, *hits):
            name, number = parse_ref(ref)
            if name != "memory":
                found[ref] = PrimerLine(ref, lines.passage(tx, hits[ref], 700), hits[ref].outside)
            elif row := tx.find(memories, id=int(number)):
                entry = row if row.state == EntryState.CONDENSED else entries.current(tx, row)
                if entry.state != EntryState.RETRACTED:
                    newest, line = f"memory:{entry.id}", lines.entry(tx, entry, with_history=True)
                    found[newest] = PrimerLine(newest, line, lines.is_outside(entry))
        retrievals.record(tx, call.run.id, found, Retrieval.RECALLED)
        by_keywords = bool(hits or not refs) and bool(finding.shortfall(tx))
    items = found.values()
    text = "\n".join(item.line for item in items) or "Nothing found."
    note = "(Searched by keywords only: try other words too.)" * by_keywords
    outside, handles = any(item.outside for item in items), [_handle(call, it) for it in items]
    return Reading(f"{text}\n{note}".strip(), outside, handles=handles)


def _handle(call: Call, item: PrimerLine) -> Handle:
    """A clean step may read the owner's own entries, unless outside text has picked them."""
    if not (call.tainted or item.outside):
        return Handle(item.line)
    name, number = parse_ref(item.ref)
    return Handle(f"entry #{number}" if name == "memory" else "an earlier message", item.line)


def _known(entry: MemoryRow) -> Reading:
    text = f"Nothing new: #{entry.id} says so, and is {entry.state}."
    return Reading(
        text + " To change it, use replaces." * (entry.state == EntryState.ACTIVE), False
    )


def _take_symmetry_test(tx: Tx, call: Call, draft: Draft, quote: str) -> None:
    """Return only for a note that may be kept as outside text: no rule, and over no better one."""
    replaced, twin = entries.rivals(tx, draft), entries.twin(tx, draft)
    topics = {(row.kind, row.topic) for row in replaced if row.topic and row.kind != Kind.RULE}

    def same(other: Any) -> bool:
        """This only pairs the calls of one step: the clean step's wording is what is stored."""
        if draft.replaces:
            topic = text_keys.topic(other.topic, other.text, other.about.split(","))
            return other.replaces == draft.replaces or (other.kind, topic) in topics
        ours, theirs = set(text_keys.words(quote)), set(text_keys.words(other.quote))
        return 2 * len(ours & theirs) >= min(len(ours), len(theirs))

    is_new_rule = draft.kind is Kind.RULE and not (twin and twin.kind == Kind.RULE)
    changed = filter(None, (*replaced, entries.find(tx, draft.replaces)))
    if not is_new_rule and all(map(lines.is_outside, changed)):
        return call.prefer_clean(same=same)
    if len(details := " – ".join(_all_words(draft))) > entries.LONGEST:
        raise UserError("That is too long for one entry.")
    title = _("Keep this as a standing rule?") if draft.kind is Kind.RULE else _("Remember this?")
    details = "\n\n".join([literal(details), *map(_in_place_of, replaced)])
    return call.tap_if_tainted(title, details, same=same)


def _all_words(draft: Draft) -> list[str]:
    return [
        *filter(None, (draft.text, draft.reason, draft.alternatives, draft.advice, *draft.about))
    ]


def _in_place_of(entry: MemoryRow) -> str:
    return _("In place of: {text}").format(text=literal(entry.text))


def _announce(tx: Tx, call: Call, kept: Kept) -> None:
    entry = kept.entry
    lead = _("🧠 Remembered (#{id}): {text}")
    if entry.kind == Kind.RULE:
        lead = _("🧠 Standing rule (#{id}): {text}")
    elif entry.trust == Trust.OUTSIDE:
        lead = _("🧠 Noted as outside text, not as your word (#{id}): {text}")
    text = "\n".join(
        [lead.format(id=entry.id, text=literal(entry.text)), *map(_in_place_of, kept.replaced)]
    )
    before = [(row.id, row.state, row.replaced_by) for row in kept.replaced]
    before += [(entry.id, EntryState.RETRACTED, None)] * kept.is_new
    rows = [tx.get(memories, entry_id) for entry_id, _state, _newer in before]
    after = tuple((row.id, row.state, row.replaced_by) for row in rows)
    outside = any(map(lines.is_outside, rows))
    sources = [call.source, *(f"memory:{row.id}" for row in (entry, *kept.replaced))]
    undo = RestoreMemories(before=tuple(before), after=after)
    changes.announce(tx, call.key, text, undo, call.channel, sources, outside=outside)
    call.shown(tx, lines.entry(tx, entry))
