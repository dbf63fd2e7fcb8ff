"""The line by which a forgetting's card shows each thing."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from functools import partial

from bot.agent.record import Excerpt, Record
from bot.memory.forgetting import catalogue, words
from bot.memory.forgetting.documents import EXCERPT
from bot.memory.forgetting.erasure import PREVIOUS_PROFILE
from bot.memory.forgetting.grouping import NOTES
from bot.memory.forgetting.words import Phrase
from bot.memory.forgetting.writes import Item
from config.core import Row, Tx
from config.i18n import _, day
from guard.text import literal


def items(
    tx: Tx, groups: Mapping[str, Collection[str]], phrases: Collection[Phrase], *, ticked: bool
) -> Iterator[Item]:
    """Yield an item for each group: the owner's own things first, then the conversation."""
    loose = [Phrase(phrase.words, in_compounds=True) for phrase in phrases]
    for name, text, outside in _lines(tx, groups, partial(_excerpt, loose)):
        refs = tuple(sorted(groups[name]))
        yield Item(name=name, text=text, refs=refs, ticked=ticked, outside=outside)


def dated(tx: Tx, who: str, at: datetime, text: str) -> str:
    return f"{who}, {day(tx.local(at).date())}: {text}"


def _lines(tx: Tx, names: Collection[str], excerpt: Excerpt) -> Iterator[tuple[str, str, bool]]:
    shown = filter(catalogue.is_item, catalogue.by_kind(tx).values())
    for record in sorted(shown, key=lambda record: not record.own):
        for row in sorted(catalogue.rows_of(tx, names, record.kind), key=lambda row: row.id):
            line = _line(tx, record, row, excerpt)
            yield f"{record.kind}:{row.id}", line, bool(record.outside(row))
    if PREVIOUS_PROFILE in names:
        yield PREVIOUS_PROFILE, _("File: {text}").format(text=PREVIOUS_PROFILE), False
    if NOTES in names:
        yield NOTES, _("My working notes and summaries that hold it or rest on it"), False


def _line(tx: Tx, record: Record, row: Row, excerpt: Excerpt) -> str:
    for each in reversed(catalogue.records(tx)):
        if each.kind == record.kind and each.line and (line := each.line(tx, row, excerpt)):
            return line
    return f"{record.noun() if record.noun else record.kind}: {literal(record.name_of(row))}"


def _excerpt(phrases: Collection[Phrase], text: str) -> str:
    text = " ".join(text.split())
    folded = words.fold(text)
    places = (phrase.place_in(folded) for phrase in phrases)
    first = min((place for place in places if place is not None), default=0)
    start = max(0, min(first - EXCERPT // 3, len(text) - EXCERPT))
    end = start + EXCERPT
    return f"“{'…' * bool(start)}{literal(text[start:end])}{'…' * (end < len(text))}”"
