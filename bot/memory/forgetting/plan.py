"""From the owner's words to the rows that are about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, select

from bot.agent.transcript import Role
from bot.memory.forgetting import catalogue, documents, lineage, selection, words
from bot.memory.forgetting.catalogue import ids, kind_of, refs_to, rows_of, texts, texts_of
from bot.memory.forgetting.selection import Selection, Sparing
from bot.memory.forgetting.words import Phrase
from bot.memory.kinds import EntryState, Kind, Trust
from bot.memory.retrievals import Retrieval
from config.core import Tx
from config.tables import messages, outbox
from config.tables.memory import MemoryRow, journal, memories, mentions

_ENTRY = re.compile(r"#\s?(\d{1,10})", re.ASCII)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n")
_GENERATIONS = 4
_FEW_SOURCES = 3
_FEW_USES = 2
_MANY_ANSWERS = 50
_MOST_OFFERED = 40
# Found by their words too, since retention takes the messages that link them to their origin.
RETOLD = (memories.c.kind == Kind.EPISODE) | (memories.c.writer == "upkeep")


@dataclass(frozen=True)
class Matches:
    exact: set[str]
    """Rows that hold the words, apart from long documents."""
    possible: set[str]
    """Long documents that do, and rows that have them inside longer words."""


@dataclass(frozen=True)
class Plan:
    selection: Selection
    phrases: set[Phrase]
    """A text that holds one of these gives it away."""
    shared: set[Phrase]
    """Telling words that also stand for something else."""


def entry_named(query: str) -> int | None:
    return int(named[1]) if (named := _ENTRY.fullmatch(query)) else None


def entries_about(tx: Tx, query: str) -> Sequence[MemoryRow]:
    if (entry_id := entry_named(query)) is not None:
        return [entry] if (entry := tx.find(memories, id=entry_id)) else []
    asked = Phrase.of(query)
    names: dict[str, str] = defaultdict(str)
    for row in tx.rows(select(mentions)):
        names[f"memory:{row.memory_id}"] += f" {words.fold(row.name)}"
    for row in tx.rows(select(memories.c.id, memories.c.topic).where(memories.c.topic != "")):
        names[f"memory:{row.id}"] += f" {words.fold(row.topic)}s"  # It is stored without its "s".

    def matching(phrase: Phrase, *where: ColumnElement[bool]) -> set[str]:
        rows = texts(tx, "memory", *where)
        return {ref for ref, text in rows if phrase.is_in(text + names.get(ref, ""))}

    found = matching(asked)
    if (timeless := asked.without_age) != asked:  # "My old address" is the one that was replaced.
        found |= matching(timeless, memories.c.state == EntryState.SUPERSEDED)
    return rows_of(tx, found, "memory")


def phrases_of(query: str, entries: Sequence[MemoryRow]) -> set[Phrase]:
    asked = Phrase.of(query if entry_named(query) is None else "")
    said = {Phrase.of(entry.text) for entry in entries}
    return {asked, *(each for each in said if not asked.is_in(" ".join(each.words)))}


def matches(tx: Tx, phrases: Collection[Phrase]) -> Matches:
    """Read all that is stored. It takes a second for each year of use."""
    loose = [replace(phrase, in_compounds=True) for phrase in phrases]
    exact: set[str] = set()
    near: set[str] = set()
    for kind in catalogue.forgettable(tx):
        for ref, text in texts(tx, kind):
            if words.any_in(loose, text):
                (exact if words.any_in(phrases, text) else near).add(ref)
    long = documents.among(tx, exact, phrases) | documents.long_texts(tx, exact, phrases)
    exact -= long | documents.shown_in(tx, exact, long)
    return Matches(exact, long | _newest(tx, near - exact))


def make(
    tx: Tx, query: str, entries: Sequence[MemoryRow], found: Matches, request: Collection[str]
) -> Plan:
    """`request` goes in any case."""
    about = refs_to("memory", (entry.id for entry in entries))
    about |= lineage.condensed_from(tx, about)
    about |= {*found.exact, *_sources(tx, entries)}
    phrases = phrases_of(query, entries)
    refs = lineage.close(tx, {*about, *request}, Sparing(tx, phrases))

    telling = _telling(tx, query, entries, found.exact, phrases)
    hinting = {word for entry in entries for word in words.telling(entry.text, all_of_them=True)}
    uses = _other_uses(tx, telling | hinting, refs)
    common = _common(tx, telling | hinting)
    shared = {word for word in telling if uses[word] or word in common}
    rare = {word for word in (shared | hinting) - common if uses[word] <= _FEW_USES}
    refs |= {*_echoes(tx, telling - shared, about), *_supplied_echoes(tx, rare, about)}
    made = {ref for ref in lineage.derived(tx, refs) if kind_of(ref) in ("approval", "change")}
    refs |= {*_showing(tx, made, telling - shared)}

    # These may say it in other words, which only the owner can tell.
    given = lineage.answers(
        tx, lineage.answers_given(tx, about, Retrieval.PRIMED, Retrieval.RECALLED)
    )
    offered = found.possible | _newest(tx, given.values())
    phrases |= telling - shared
    sparing = Sparing(tx, phrases, hints=rare)
    return Plan(selection.make(tx, refs, sparing, request, offered), phrases, shared)


def _newest(tx: Tx, refs: Collection[str]) -> set[str]:
    return {
        ref
        for kind in catalogue.forgettable(tx)
        for ref in refs_to(kind, ids(refs, kind)[-_MOST_OFFERED:])
    }


def _showing(tx: Tx, refs: Collection[str], phrases: Collection[Phrase]) -> Iterator[str]:
    return (ref for ref, text in texts_of(tx, refs) if words.any_in(phrases, text))


def _sources(tx: Tx, entries: Sequence[MemoryRow]) -> Iterator[str]:
    """Return where an entry was said: of all that its writer read, only what says it."""
    for entry in entries:
        generation = lineage.origins(tx, [f"memory:{entry.id}"])
        direct = {ref for ref in generation if kind_of(ref) in ("message", "inbox", "journal")}
        if entry.trust == Trust.OWNER or len(direct) <= _FEW_SOURCES:
            yield from direct | lineage.prompting(tx, direct)
        ancestors: set[str] = set()
        for _step in range(_GENERATIONS):
            ancestors |= generation
            above = lineage.origins(tx, generation) | lineage.prompting(tx, generation)
            generation = above - ancestors
        said = Phrase.of(entry.text)
        names = Phrase(tuple(word for each in words.telling(entry.text) for word in each.words))
        for ref, text in texts_of(tx, ancestors):
            if said.is_mostly_in(text) or (kind_of(ref) != "memory" and names.is_in(text)):
                yield ref


def _telling(
    tx: Tx, query: str, entries: Sequence[MemoryRow], held: Collection[str], phrases: set[Phrase]
) -> set[Phrase]:
    sayings = [query, *(entry.text for entry in entries if entry.kind != Kind.EPISODE)]
    if not entries:
        for row in rows_of(tx, held, "inbox"):
            sentences = () if row.outside else _SENTENCE.split(row.text)
            sayings += (each for each in sentences if words.any_in(phrases, words.fold(each)))
    found = {phrase for saying in sayings for phrase in words.telling(saying)}
    # If the owner has named one, that is the secret. In German every other noun looks like a name.
    named = {phrase for phrase in found if phrase.is_in(words.fold(query))}
    return (named or found) - phrases


def _other_uses(tx: Tx, telling: set[Phrase], going: Collection[str]) -> Counter[Phrase]:
    """Count, for each word, the owner's texts that have it and stay."""
    uses: Counter[Phrase] = Counter()
    if not telling:
        return uses
    for source in (
        texts(tx, "memory", ~RETOLD),
        texts(tx, "inbox"),
        *(texts(tx, kind) for kind in catalogue.kinds(tx, lambda record: record.rewordable)),
    ):
        for ref, text in source:
            if words.any_in(telling, text) and ref not in going:
                uses.update(phrase for phrase in telling if phrase.is_in(text))
    return uses


def _common(tx: Tx, telling: set[Phrase]) -> set[Phrase]:
    """Return the words that Ivy writes all the time, which give nothing away."""
    written = texts(tx, "message", messages.c.role == Role.MODEL) if telling else ()
    uses = Counter(word for _ref, text in written for word in telling if word.is_in(text))
    return {word for word, count in uses.items() if count > _MANY_ANSWERS}


def _echoes(tx: Tx, telling: set[Phrase], about: Collection[str]) -> Iterator[str]:
    """Ivy's own texts since it was first said that hold a word she can only have from there."""
    times = [row.at for row in rows_of(tx, about, "message", "at")]
    times += [row.created_at for row in rows_of(tx, about, "memory", "created_at")]
    if not (telling and times):
        return
    since = min(times)
    for source in (
        texts(tx, "message", messages.c.role == Role.MODEL, messages.c.at >= since),
        texts(tx, "outbox", outbox.c.subject.is_(None), outbox.c.created_at >= since),
        texts(tx, "journal", journal.c.at >= since),
        texts(tx, "memory", RETOLD, memories.c.created_at >= since),
    ):
        yield from (ref for ref, text in source if words.any_in(telling, text))


def _supplied_echoes(tx: Tx, rare: set[Phrase], about: Collection[str]) -> Iterator[str]:
    """Answers with a word that the entry may have given them, and their own input did not."""
    if not rare:
        return
    for ref, text in list(texts_of(tx, lineage.answers_given(tx, about, *Retrieval))):
        if shown := [phrase for phrase in rare if phrase.is_in(text)]:
            asked = " ".join(text for _ref, text in texts_of(tx, lineage.prompting(tx, [ref])))
            if not all(phrase.is_in(asked) for phrase in shown):
                yield ref
