"""What nobody confirmed, or what keeps failing, is put aside. A weekly list can undo it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import or_, select

from bot.agent.cards import changes
from bot.memory import display, lines, ratings, scores
from bot.memory.kinds import EntryState, Kind, Lifetime, Trust
from bot.memory.undo import RestoreMemories
from config.core import Tx
from config.i18n import _
from config.tables.memory import MemoryRow, memories
from guard import timekeeping

_HALF_LIVES_TO_FADE = 2
_BAD_SCORE = 1 / 3
_LEAST_OUTCOMES = 3
_LISTED_AT = "faded_listed_at"
_MOST_LISTED = 30
_LONGEST_LINE = 120


def due(tx: Tx) -> Iterator[MemoryRow]:
    tx = timekeeping.as_trusted(tx)

    def unconfirmed_since(half_life: timedelta) -> datetime:
        return tx.now - _HALF_LIVES_TO_FADE * half_life

    kind, lifetime, confirmed_at = memories.c.kind, memories.c.lifetime, memories.c.confirmed_at
    suspects = select(memories.c.id).where(
        memories.c.state == EntryState.ACTIVE,
        memories.c.trust != Trust.OWNER,
        lifetime != Lifetime.PERMANENT,
        or_(
            kind == Kind.PATTERN,
            (kind == Kind.STYLE) & (confirmed_at <= unconfirmed_since(scores.HALF_LIFE_OF_STYLE)),
            *(
                (lifetime == name) & (confirmed_at <= unconfirmed_since(half_life))
                for name, half_life in scores.HALF_LIVES.items()
            ),
        ),
    )
    for suspect in tx.rows(suspects.order_by(memories.c.id)):
        entry = tx.get(memories, suspect.id)
        if scores.confidence(tx, entry) <= 0.5**_HALF_LIVES_TO_FADE or _keeps_failing(tx, entry):
            yield entry


def to_list(tx: Tx) -> Sequence[MemoryRow]:
    """Return what has faded since the last list, once that is a week old."""
    faded = select(memories).filter_by(state=EntryState.FADED).order_by(memories.c.id)
    if mark := tx.mark(_LISTED_AT):
        listed_at = datetime.fromisoformat(mark)
        if tx.local().date() - tx.local(listed_at).date() < timedelta(days=7):
            return []
        faded = faded.where(memories.c.changed_at > listed_at)
    return tx.rows(faded)


def list_weekly(tx: Tx) -> None:
    if not (faded := to_list(tx)):
        return
    shown = sorted(faded, key=lambda row: row.kind == Kind.EPISODE)[:_MOST_LISTED]
    blocks = [
        _("**Faded from memory**\nNothing confirmed these, or they kept failing."),
        "\n".join(f"- {display.excerpt(row.text, _LONGEST_LINE)} (#{row.id})" for row in shown),
    ]
    if len(faded) > len(shown):
        blocks.append(_("…and {count} more.").format(count=len(faded) - len(shown)))
    undo = RestoreMemories(
        before=tuple((row.id, EntryState.ACTIVE, None) for row in faded),
        after=tuple((row.id, EntryState.FADED, None) for row in faded),
    )
    changes.report(
        tx,
        f"faded:{tx.local().date()}",
        "\n\n".join(blocks),
        undo,
        [f"memory:{row.id}" for row in shown],
        outside=any(map(lines.is_outside, shown)),
    )
    tx.set_mark(_LISTED_AT, tx.now.isoformat())


def _keeps_failing(tx: Tx, entry: MemoryRow) -> bool:
    """Judge only by what followed its last confirmation, or an Undo would not last a night."""
    if entry.kind != Kind.PATTERN:
        return False
    if rating := ratings.by_owner(tx, f"memory:{entry.id}"):
        return not rating.good and rating.at >= entry.confirmed_at
    known = scores.outcomes(tx, entry)
    failed_since = any(not each.good and each.at >= entry.confirmed_at for each in known)
    return failed_since and len(known) >= _LEAST_OUTCOMES and scores.score(tx, entry) < _BAD_SCORE
