"""The owner's last word on an entry, given by command."""

from collections.abc import Sequence

from bot.agent.cards import changes
from bot.memory import entries, ratings
from bot.memory.display import MemoryReply, label
from bot.memory.entries import Draft
from bot.memory.kinds import EntryState, Kind, Lifetime, Progress, Trust
from bot.memory.undo import RestoreMemories, Standing
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables import InboxRow
from config.tables.memory import MemoryRow, memories

_OWNER = "owner"


def correct(tx: Tx, command: InboxRow, entry: MemoryRow, text: str) -> None:
    if entry.replaced_by and (newest := entries.current(tx, entry)).id != entry.id:
        words = _("#{id} has been replaced by #{newer}. Correct that one.")
        raise UserError(words.format(id=entry.id, newer=newest.id))
    draft = Draft(
        text,
        Trust.OWNER,
        _OWNER,
        kind=Kind(entry.kind),
        lifetime=Lifetime(entry.lifetime),
        about=[name for name in entries.names(tx, entry) if name.casefold() in text.casefold()],
        field=entry.field,
        severity=entry.severity,
        progress=Progress(entry.progress) if entry.progress else None,
    )
    with tx.as_owner():
        # Out of the way first, or a small change of wording would merely confirm it.
        tx.update(memories, entry.id, state=EntryState.SUPERSEDED, changed_at=tx.now)
        twin = entries.twin(tx, draft)
        new = entries.keep(tx, draft, [f"inbox:{command.id}"]).entry
        tx.update(memories, new.id, topic=new.topic or entry.topic)
        if new.state != EntryState.ACTIVE:
            entries.move(tx, new, EntryState.ACTIVE, _OWNER)
        entries.move(tx, entry, EntryState.SUPERSEDED, _OWNER, new.id)
    answer = MemoryReply(tx)
    answer.add(_("Corrected: {entry}").format(entry=answer.entry(tx.get(memories, new.id))))
    answer.add(_("It replaces: {entry}").format(entry=answer.entry(entry)))
    way_back = _standing(twin) if twin else (new.id, EntryState.RETRACTED, None)
    _announce(answer, command, [_standing(entry), way_back])


def drop(tx: Tx, command: InboxRow, entry: MemoryRow) -> None:
    if entry.state not in (EntryState.ACTIVE, EntryState.FADED):
        raise _already(entry)
    is_thread = entry.kind == Kind.THREAD
    with tx.as_owner():
        entries.move(tx, entry, EntryState.CLOSED if is_thread else EntryState.RETRACTED, _OWNER)
    answer = MemoryReply(tx)
    words = _("Closed: {entry}") if is_thread else _("Dropped: {entry}")
    answer.add(words.format(entry=answer.entry(entry)))
    _announce(answer, command, [_standing(entry)])


def restore(tx: Tx, command: InboxRow, entry: MemoryRow) -> None:
    """Make an entry active again. A superseded one changes places with its successor."""
    if entry.state == EntryState.ACTIVE:
        raise _already(entry)
    newest = entries.current(tx, entry)
    displaced = (
        [newest]
        if (entry.state, newest.state) == (EntryState.SUPERSEDED, EntryState.ACTIVE)
        else []
    )
    with tx.as_owner():
        entries.move(tx, entry, EntryState.ACTIVE, _OWNER)
        tx.update(memories, entry.id, confirmed_at=tx.now)
        for row in displaced:
            entries.move(tx, row, EntryState.SUPERSEDED, _OWNER, entry.id)
    if sum(len(rule.text) for rule in entries.active(tx, Kind.RULE)) > entries.ROOM_FOR_RULES:
        raise UserError(
            _("There is no room for that rule. Drop another; `/memory rules` lists them.")
        )
    answer = MemoryReply(tx)
    answer.add(_("Restored: {entry}").format(entry=answer.entry(tx.get(memories, entry.id))))
    answer.add(*(_("It replaces: {entry}").format(entry=answer.entry(row)) for row in displaced))
    _announce(answer, command, [*map(_standing, (entry, *displaced))])


def rate(tx: Tx, command: InboxRow, entry: MemoryRow, *, good: bool) -> None:
    ratings.rate(tx, f"memory:{entry.id}", good=good)
    answer = MemoryReply(tx)
    answer.add(f"{'👍' if good else '👎'} {answer.entry(entry)}")
    answer.post(command)


def _announce(answer: MemoryReply, command: InboxRow, before: Sequence[Standing]) -> None:
    tx = answer.tx
    after = tuple(_standing(tx.get(memories, standing[0])) for standing in before)
    undo = RestoreMemories(before=tuple(before), after=after)
    key, sources = f"answer:{command.id}", [*answer.refs, f"inbox:{command.id}"]
    changes.announce(tx, key, answer.text, undo, command.channel, sources, outside=answer.outside)


def _standing(entry: MemoryRow) -> Standing:
    return entry.id, entry.state, entry.replaced_by


def _already(entry: MemoryRow) -> UserError:
    text = _("#{id} is {state} already, so I changed nothing.")
    return UserError(text.format(id=entry.id, state=label(entry.state)))
