"""Entries of memory: kept once, confirmed when said again, superseded by what is newer."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import or_, select

from bot.memory import journal, text_keys
from bot.memory.kinds import EntryState, Kind, Lifetime, Progress, Trust, usual_lifetime
from bot.memory.search import index
from config.core import Tx
from config.errors import UserError
from config.i18n import _, number
from config.refs import ids
from config.tables import sources as sources_table
from config.tables.memory import MemoryRow, memories, mentions
from config.text import storable
from guard import audit, secrets

LONGEST = 2000
VITAL = 3
"""The highest severity."""
ROOM_FOR_RULES = 6000


@dataclass(frozen=True)
class Draft:
    text: str
    trust: Trust
    writer: str
    kind: Kind = Kind.FACT
    lifetime: Lifetime | None = None
    topic: str = ""
    about: Sequence[str] = ()
    """The people and projects that it concerns."""
    replaces: int = 0
    field: str | None = None
    reason: str = ""
    alternatives: str = ""
    advice: str = ""
    severity: int = 1
    progress: Progress | None = None
    quote: str = ""
    at: datetime | None = None
    """When it was said, if not now."""

    @property
    def full_topic(self) -> str:
        return text_keys.topic(self.topic, self.text, self.about)


@dataclass(frozen=True)
class Kept:
    entry: MemoryRow
    is_new: bool
    replaced: Sequence[MemoryRow] = ()
    """As they were before."""


def keep(tx: Tx, draft: Draft, sources: Iterable[str]) -> Kept:
    """Store an entry; nothing else does. Whoever passes `Trust.OWNER` has checked that it is."""
    values = _values(tx, draft)
    with tx.as_owner() if draft.trust is Trust.OWNER else nullcontext():
        if same := twin(tx, draft):
            kept = _confirm(tx, same, draft, values)
        else:
            kept = _add(tx, draft, values)
    tx.derive(f"memory:{kept.entry.id}", *sources)
    return kept


def twin(tx: Tx, draft: Draft) -> MemoryRow | None:
    """Return the entry that says this already, unless it was given up before this was said."""
    same = select(memories).filter_by(gist=text_keys.gist(draft.text))
    rows = tx.rows(same.order_by(memories.c.id.desc()))
    given_up = (EntryState.SUPERSEDED, EntryState.RETRACTED, EntryState.CLOSED)
    for row in rows:
        # Only the owner brings back what has been given up.
        revived = draft.trust is Trust.OWNER and (draft.at or tx.now) >= row.changed_at
        if row.field == draft.field and not (row.state in given_up and revived):
            return row
    return None


def rivals(tx: Tx, draft: Draft) -> list[MemoryRow]:
    """Return the active entries that this one would replace. Less trust never replaces more."""
    named = [memories.c.id == draft.replaces]
    if topic := draft.full_topic:
        named.append((memories.c.topic == topic) & (memories.c.kind == draft.kind))
    same = twin(tx, draft)
    return [
        row
        for row in tx.rows(select(memories).where(or_(*named)))
        if row.state == EntryState.ACTIVE
        and row.field == draft.field
        and not Trust(row.trust).outranks(draft.trust)
        and not (same and same.id == row.id)
        # A second rule or allergy must not push out the first for sharing its topic.
        and (row.id == draft.replaces or not (row.kind == Kind.RULE or row.severity == VITAL))
    ]


def move(
    tx: Tx, entry: MemoryRow, state: EntryState, actor: str, replaced_by: int | None = None
) -> None:
    """Change an entry's state. The owner's own entries change only inside `Tx.as_owner`."""
    tx.update(memories, entry.id, state=state, replaced_by=replaced_by, changed_at=tx.now)
    audit.record(tx, actor, f"memory_{state}", f"memory:{entry.id}")


def active(tx: Tx, kind: Kind, **equal: object) -> Sequence[MemoryRow]:
    query = select(memories).filter_by(kind=kind, state=EntryState.ACTIVE, **equal)
    return tx.rows(query.order_by(memories.c.id))


def successors(tx: Tx, entry: MemoryRow) -> Iterator[MemoryRow]:
    while entry.replaced_by and (newer := tx.find(memories, id=entry.replaced_by)):
        yield (entry := newer)


def current(tx: Tx, entry: MemoryRow) -> MemoryRow:
    return [entry, *successors(tx, entry)][-1]


def history(tx: Tx, entry: MemoryRow) -> Sequence[MemoryRow]:
    """Return what this entry replaced, directly or not, newest first."""
    found: list[MemoryRow] = []
    ids = [entry.id]
    while rows := tx.rows(select(memories).where(memories.c.replaced_by.in_(ids))):
        found += rows
        ids = [row.id for row in rows]
    return sorted(found, key=lambda row: (row.created_at, row.id), reverse=True)


def made_from(tx: Tx, refs: Sequence[str]) -> set[int]:
    derived = select(sources_table.c.derived).where(sources_table.c.source.in_(refs))
    return set(ids((ref for (ref,) in tx.rows(derived)), "memory"))


def names(tx: Tx, entry: MemoryRow) -> list[str]:
    return [row.name for row in tx.rows(select(mentions).filter_by(memory_id=entry.id))]


def find(tx: Tx, entry_id: int) -> MemoryRow | None:
    """Look up any number that a model may have written."""
    return tx.find(memories, id=entry_id) if 0 < entry_id < 2**31 else None


def by_id(tx: Tx, entry_id: int) -> MemoryRow:
    if not (entry := tx.find(memories, id=entry_id)):
        raise UserError(_("There is no entry #{id}. /memory lists them.").format(id=entry_id))
    return entry


def _values(tx: Tx, draft: Draft) -> dict[str, object]:
    texts = {
        name: secrets.redact(storable(getattr(draft, name)).strip(), tx.settings)
        for name in ("text", "reason", "alternatives", "advice")
    }
    if not texts["text"] or sum(map(len, texts.values())) > LONGEST:
        text = _("An entry needs some text, of at most {limit} characters.")
        raise UserError(text.format(limit=number(LONGEST)))
    if draft.kind is Kind.ANTIPATTERN and not texts["advice"]:
        texts["advice"] = _("Do not repeat this.")
    kind = Kind.FACT if draft.kind is Kind.RULE and draft.trust is not Trust.OWNER else draft.kind
    lifetime = (kind is not Kind.RULE and draft.lifetime) or usual_lifetime(kind)
    if lifetime is Lifetime.PERMANENT and draft.trust is Trust.OUTSIDE:
        lifetime = Lifetime.STRATEGIC
    return {
        **{name: text or None for name, text in texts.items()},
        "kind": kind,
        "lifetime": lifetime,
        "trust": draft.trust,
        "topic": draft.full_topic or None,
        "quote_hash": text_keys.quote_hash(draft.quote) if draft.quote else None,
    }


def _add(tx: Tx, draft: Draft, values: dict[str, object]) -> Kept:
    said_at, others = draft.at or tx.now, rivals(tx, draft)
    newer = next((row for row in others if row.confirmed_at > said_at), None)
    entry_id = tx.insert(
        memories,
        **values,
        field=draft.field,
        writer=draft.writer,
        severity=draft.severity,
        progress=draft.progress,
        gist=text_keys.gist(draft.text),
        state=EntryState.SUPERSEDED if newer else EntryState.ACTIVE,
        replaced_by=newer.id if newer else None,
        created_at=said_at,
        confirmed_at=said_at,
        changed_at=tx.now,
    )
    entry, replaced = tx.get(memories, entry_id), [] if newer else others
    for name in dict.fromkeys(" ".join(storable(name).split())[:80] for name in draft.about[:10]):
        if name:
            tx.insert(mentions, memory_id=entry.id, name=name)
    for row in replaced:
        move(tx, row, EntryState.SUPERSEDED, draft.writer, entry.id)
    _check_room(tx, entry)
    index.add_entry(tx, entry)
    audit.record(tx, draft.writer, "memory_kept", f"memory:{entry.id}", draft.trust)
    if entry.kind == Kind.DECISION:
        journal.note_decision(tx, entry)
    return Kept(entry, True, replaced)


def _confirm(tx: Tx, entry: MemoryRow, draft: Draft, values: dict[str, object]) -> Kept:
    said_at = draft.at or tx.now
    lives = entry.state in (EntryState.ACTIVE, EntryState.FADED) and not Trust(
        entry.trust
    ).outranks(draft.trust)
    recurs = entry.kind == Kind.ANTIPATTERN and draft.trust is not Trust.OUTSIDE
    if said_at < entry.confirmed_at or not (lives or recurs):
        return Kept(entry, False)
    tx.update(memories, entry.id, times=entry.times + 1, confirmed_at=said_at)
    if not lives:
        return Kept(tx.get(memories, entry.id), False)
    if draft.trust.outranks(entry.trust):  # Nothing of the less trusted version may ride along.
        tx.update(memories, entry.id, **values)
        tx.change(mentions.delete().filter_by(memory_id=entry.id))
        index.add_entry(tx, tx.get(memories, entry.id))
    elif values["lifetime"] == Lifetime.PERMANENT and entry.kind != Kind.RULE:
        tx.update(memories, entry.id, lifetime=Lifetime.PERMANENT, kind=values["kind"])
    if entry.state == EntryState.FADED:
        move(tx, entry, EntryState.ACTIVE, draft.writer)
    replaced = [row for row in rivals(tx, draft) if row.confirmed_at <= said_at]
    for row in replaced:
        move(tx, row, EntryState.SUPERSEDED, draft.writer, entry.id)
    _check_room(tx, entry := tx.get(memories, entry.id))
    return Kept(entry, False, replaced)


def _check_room(tx: Tx, entry: MemoryRow) -> None:
    if entry.kind == Kind.RULE and sum(len(r.text) for r in active(tx, Kind.RULE)) > ROOM_FOR_RULES:
        text = _(
            "Standing rules go with every message, so they may take {limit} characters together. "
            "Drop one first; `/memory rules` lists them."
        )
        raise UserError(text.format(limit=number(ROOM_FOR_RULES)))
