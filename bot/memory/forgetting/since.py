"""What has changed between a forgetting's card and its tap. Only copies of its items join them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select

from bot.agent.transcript import Role
from bot.memory.forgetting import card_items, catalogue, lineage, selection, words
from bot.memory.forgetting.catalogue import (
    ids,
    kind_of,
    refs_to,
    rows_of,
    table_of,
    texts,
    texts_of,
)
from bot.memory.forgetting.plan import RETOLD
from bot.memory.forgetting.selection import Sparing
from bot.memory.forgetting.words import Phrase
from bot.memory.forgetting.writes import Forget
from config.core import Tx
from config.tables import approvals, messages, outbox
from config.tables.memory import memories
from guard.payloads import Message

_ADDS_NOTHING = frozenset(("really", "still", "again", "wirklich", "noch", "immer"))


@dataclass(frozen=True)
class FinalSelection:
    going: set[str]
    kept: set[str]
    """Linked to what goes, but spared."""
    unlisted: bool
    """Something that the card did not show holds the words too, and stays."""
    telling: set[Phrase]
    """What to look for in backups: the items' whole wording, if the words have another use too."""


def last_ids(tx: Tx) -> dict[str, int]:
    kinds = (*_dictated(tx), "message", "outbox", "journal")
    return {kind: tx.value(select(func.max(table_of(tx, kind).c.id))) or 0 for kind in kinds}


def _dictated(tx: Tx) -> list[str]:
    return catalogue.kinds(tx, lambda record: record.dictated)


def _rewordable(tx: Tx) -> list[str]:
    return catalogue.kinds(tx, lambda record: record.rewordable)


def _said(tx: Tx) -> list[str]:
    """Return the kinds whose `text` is a whole saying of the owner's."""
    return ["memory", "inbox", *_rewordable(tx)]


def work_out(tx: Tx, write: Forget, card: str) -> FinalSelection:
    """Return what the tap on `card` takes. It reads only the items and what is newer than them."""
    phrases = selection.phrases_of(write)
    reworded = _reworded(tx, write)
    spared = {ref for item in write.items if not item.ticked for ref in item.refs}
    sparing = Sparing(tx, phrases, kept=spared | reworded)
    may_differ = catalogue.kinds(tx, lambda record: record.may_differ)

    def staying(new: set[str], found: set[str]) -> set[str]:
        made = {ref for ref in new if kind_of(ref) in may_differ}
        made -= lineage.forget_cards(tx, made)
        sparing.kept |= made - _holding(texts_of(tx, made), phrases).keys()
        return sparing(new, found)

    earlier = {  # The wording that the card showed may be kept in another column, for Undo.
        ref
        for kind, record in catalogue.forgettable(tx).items()
        if record.part_of is record.table.c.id
        for ref in refs_to(kind, ids(reworded, catalogue.kind_named_by(tx, record.part_of) or ""))
    }
    start = {*write.refs, *earlier, card, *_quoting_cards(tx, write.refs)} - reworded
    going: set[str] = set()
    while start:  # A copy can have copies.
        going = lineage.close(tx, going | start, staying)
        copies, others = _newer(tx, write, going)
        start = copies - sparing.kept
    others |= _holding(texts_of(tx, reworded), phrases).keys() - going
    said = {ref for kind in _said(tx) for ref in refs_to(kind, ids(spared, kind))}
    left = [text for _ref, text in texts_of(tx, others | said)]
    if (telling := _exclusive(phrases, left)) != phrases:
        telling |= _sayings(tx, write)
    return FinalSelection(going, sparing.kept - going, bool(others), telling)


def _sayings(tx: Tx, write: Forget) -> set[Phrase]:
    """Return the whole wording of each ticked item that holds the words."""
    phrases = selection.phrases_of(write)
    said = (row.text for kind in _said(tx) for row in rows_of(tx, write.refs, kind, "text"))
    sayings = (Phrase.of(text) for text in said if words.any_in(phrases, words.fold(text)))
    return {saying for saying in sayings if len(saying.words) > 1}


def _exclusive(phrases: Collection[Phrase], staying: Collection[str]) -> set[Phrase]:
    return {phrase for phrase in phrases if not any(map(phrase.is_in, staying))}


def _reworded(tx: Tx, write: Forget) -> set[str]:
    """Return the ticked items that no longer say what the card showed."""
    rewordable = _rewordable(tx)
    shown = {
        item.name: item.text
        for item in write.items
        if item.ticked and kind_of(item.name) in rewordable
    }
    present = card_items.items(tx, dict.fromkeys(shown, ()), (), ticked=True)
    return {item.name for item in present if item.text != shown[item.name]}


def _quoting_cards(tx: Tx, refs: Collection[str]) -> Iterator[str]:
    going = set(refs)
    cards = select(approvals).where(approvals.c.action == Forget.action, approvals.c.hash != "")
    for row in tx.rows(cards):
        other = Forget.model_validate(row.payload)
        if going.intersection([item.name for item in other.items] or other.refs):
            yield f"approval:{row.id}"


def _newer(tx: Tx, write: Forget, going: set[str]) -> tuple[set[str], set[str]]:
    """Return the newer rows that repeat an item, and the owner's that only share its words."""
    phrases, sayings = selection.phrases_of(write), _sayings(tx, write)

    def newer(kind: str, *where: ColumnElement[bool]) -> dict[str, str]:
        found = texts(tx, kind, table_of(tx, kind).c.id > write.last_ids.get(kind, 0), *where)
        return {ref: text for ref, text in _holding(found, phrases).items() if ref not in going}

    mine = {
        **newer("message", messages.c.role == Role.MODEL),
        **newer("outbox", outbox.c.action == Message.action, outbox.c.subject.is_(None)),
        **newer("journal"),
        **newer("memory", RETOLD | memories.c.id.in_(ids(lineage.derived(tx, going), "memory"))),
    }
    read = newer("message", messages.c.role == Role.RESULT)
    theirs = {
        ref: text for kind in _dictated(tx) for ref, text in newer(kind).items() if ref not in mine
    }
    copies = {*_holding((mine | read).items(), sayings), *_repetitions(tx, theirs, sayings)}

    # Ivy can have a word only from the items if nothing that stays has it.
    spared = {ref for item in write.items if not item.ticked for ref in item.refs}
    if mine.keys() - copies:  # Spared documents may be long, and the write lock is held.
        sources = {**dict(texts_of(tx, spared)), **read, **theirs}
        left = [text for ref, text in sources.items() if ref not in copies]
        copies.update(_holding(mine.items(), _exclusive(phrases, left)))
    return copies, (theirs.keys() | {ref for ref in mine if kind_of(ref) == "memory"}) - copies


def _repetitions(tx: Tx, refs: Collection[str], sayings: Collection[Phrase]) -> set[str]:
    """Return the owner's messages that say the same as an item, and no more."""
    said = {frozenset(saying.words) - _ADDS_NOTHING for saying in sayings}
    rows = rows_of(tx, refs, "inbox", "id", "text")
    return refs_to(
        "inbox",
        (row.id for row in rows if frozenset(Phrase.of(row.text).words) - _ADDS_NOTHING in said),
    )


def _holding(found: Iterable[tuple[str, str]], phrases: Collection[Phrase]) -> dict[str, str]:
    return {ref: text for ref, text in found if words.any_in(phrases, text)}
