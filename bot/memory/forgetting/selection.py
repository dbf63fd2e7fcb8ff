"""The numbered items of a forgetting, and what follows from ticking or sparing some."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from bot.memory.forgetting import card_items, catalogue, documents, lineage, words
from bot.memory.forgetting.catalogue import having, rows_of, texts_of
from bot.memory.forgetting.words import Phrase
from bot.memory.forgetting.writes import CardLine, Forget
from config.core import Tx
from config.tables import sources


@dataclass(frozen=True)
class Selection:
    items: tuple[CardLine, ...]
    refs: set[str]
    """The ticked items and the request."""


@dataclass
class Sparing:
    """Picks the rows that stay although they are linked to one that goes, and remembers them."""

    tx: Tx
    phrases: Collection[Phrase]
    hints: Collection[Phrase] = ()
    """Words that give it away only in an answer that is linked to it."""
    kept: set[str] = field(default_factory=set)

    def __call__(self, new: set[str], found: set[str]) -> set[str]:
        fresh = new - self.kept
        self.kept.update(self._other_answers(fresh), self._documents(fresh))
        self.kept.update(self._results(fresh, found))
        return self.kept

    def _holding(self, refs: Collection[str]) -> set[str]:
        phrases = [*self.phrases, *self.hints]
        return {ref for ref, text in texts_of(self.tx, refs) if words.any_in(phrases, text)}

    def _other_answers(self, refs: set[str]) -> Iterator[str]:
        answers = lineage.answers(self.tx, refs)
        holding = self._holding({*answers, *answers.values()})
        for pair in answers.items():
            if holding.isdisjoint(pair):
                yield from pair

    def _results(self, refs: set[str], going: Collection[str]) -> set[str]:
        """Return the results of rows that stay: long ones, and short ones without the words."""
        results = lineage.results(self.tx, refs).items()
        found = {ref for ref, whole in results if whole not in going}
        return (found - self._holding(found)) | documents.long_results(self.tx, found)

    def _documents(self, refs: set[str]) -> Iterator[str]:
        """Yield documents and the messages that carried them, unless made for an `own` row."""
        rows = rows_of(self.tx, refs, "outbox", "id", "payload")
        carried = {f"outbox:{row.id}": f"file:{row.payload.get('file_id')}" for row in rows}
        found = documents.among(self.tx, {*refs, *carried.values()}, self.phrases)
        origins = having(self.tx, sources.c.derived, found)
        own = catalogue.own_kinds(self.tx)
        found -= {row.derived for row in origins if catalogue.kind_of(row.source) in own}
        carriers = {ref for ref, file in carried.items() if file in found}
        yield from found | (carriers - self._holding(carriers))


def make(
    tx: Tx,
    start: Collection[str],
    sparing: Sparing,
    request: Collection[str],
    offered: Collection[str] = (),
    listed: Sequence[CardLine] = (),
) -> Selection:
    """Return what goes with `start` as ticked items, and what stays or is `offered` as others.

    Those `listed` already keep their numbers.
    """
    sparing.kept |= {ref for item in listed if not item.ticked for ref in item.refs}
    going = lineage.close(tx, start, sparing)
    taken = {ref for item in listed for ref in item.refs}
    ticked = card_items.group(tx, going, request)
    items = [
        item.model_copy(update={"refs": tuple(sorted({*item.refs, *ticked.pop(item.name, ())}))})
        for item in listed
    ]
    # A spared item keeps its parts, also those that have only now come to light.
    going -= {ref for item in items if not item.ticked for ref in item.refs}
    new = {name: refs - taken for name, refs in ticked.items() if refs - taken}
    others = card_items.group(tx, {*sparing.kept, *offered} - going - taken)
    for name in (card_items.NOTES, *(item.name for item in items)):
        others.pop(name, None)
    items += card_items.items(tx, new, sparing.phrases, ticked=True)
    items += card_items.items(tx, others, sparing.phrases, ticked=False)
    return Selection(tuple(items), going)


def change(tx: Tx, write: Forget, ticked: Collection[int], request: Collection[str]) -> Selection:
    """Return the selection with the items of these numbers ticked. It searches nothing anew."""
    wanted = {item.name for number, item in enumerate(write.items, 1) if number in ticked}
    before = {item.name for item in write.items if item.ticked}
    name_of = {ref: item.name for item in write.items for ref in item.refs}
    for dependent, needed in _dependencies(tx, name_of):
        if name_of.get(needed) in wanted and name_of[dependent] not in wanted:
            if name_of[needed] in before:
                wanted.remove(name_of[needed])
            else:
                wanted.add(name_of[dependent])
    listed = [item.model_copy(update={"ticked": item.name in wanted}) for item in write.items]
    start = {*request, *(ref for ref in write.refs if ref not in name_of)}
    start.update(ref for ref, name in name_of.items() if name in wanted)
    return make(tx, start, Sparing(tx, phrases_of(write)), request, listed=listed)


def phrases_of(write: Forget) -> set[Phrase]:
    return set(map(Phrase, write.phrases))


def _dependencies(tx: Tx, refs: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the items among `refs` that cannot stay without another row, each with that row."""
    for kind, record in catalogue.forgettable(tx).items():
        for key in record.table.foreign_keys if catalogue.is_item(record) else ():
            if not key.parent.nullable:
                whole = catalogue.kind_named_by(tx, key.parent)
                for row_id, its_id in rows_of(tx, refs, kind, "id", key.parent.name):
                    yield f"{kind}:{row_id}", f"{whole}:{its_id}"
    yield from (pair for pair in catalogue.needs(tx) if pair[0] in refs)
