"""The stored files and results that /files lists, and the card that offers to delete old ones."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, select

from bot.agent.cards import board
from bot.agent.record import StoredItem
from bot.features.files.writes import DeleteOldFiles
from bot.memory.forgetting import catalogue, kept
from config.core import Tx
from config.i18n import _, day
from config.refs import parse_ref
from config.tables import ApprovalRow, files, outbox
from guard import approvals, timekeeping
from guard.approvals import UNDECIDED, Stage
from guard.payloads import Kind
from guard.text import literal

_ASK_EVERY = timedelta(days=180)
_MOST_LISTED = 30
_ASKED_AT = "old_files_asked_at"
_ASKED_UP_TO = "old_files_asked_up_to"


def handle(item: StoredItem) -> str:
    """Return what the owner types: `3` for a file and `task 3` for a deliverable."""
    kind, name = parse_ref(item.ref)
    return name if kind == "file" else f"{kind} {name}"


def line(tx: Tx, item: StoredItem) -> str:
    return f"- `{handle(item)}` {literal(item.name[:60])} – {day(tx.local(item.at).date())}"


def every(tx: Tx, *of_files: ColumnElement[bool]) -> list[StoredItem]:
    """Return them, oldest first."""
    listed = select(files.c.id, files.c.at, files.c.name, files.c.outside)
    found = [
        StoredItem(f"file:{row.id}", row.at, row.name or _("no name"), row.outside)
        for row in tx.rows(listed.where(kept.is_owners_file(tx), *of_files))
    ]
    found += (item for it in catalogue.records(tx) if it.stored for item in it.stored(tx))
    return sorted(found, key=lambda item: item.at)


def named(tx: Tx, refs: Collection[str]) -> list[StoredItem]:
    return [item for item in every(tx) if item.ref in refs]


def unused_since(tx: Tx, cutoff: datetime) -> list[StoredItem]:
    """Return those that the owner may be asked to delete."""
    carried = kept.CARRIED_FILE
    lately = select(carried).where(carried.is_not(None), outbox.c.created_at >= cutoff)
    unused = every(tx, files.c.id.not_in(lately), ~kept.is_needed(tx, "file"))
    return [item for item in unused if item.at < cutoff]


def old(tx: Tx) -> list[StoredItem]:
    cutoff = timekeeping.trusted_now(tx) - timedelta(days=tx.settings.retention_days)
    return unused_since(tx, cutoff)


def may_ask(tx: Tx) -> bool:
    last = tx.mark(_ASKED_AT)
    return not last or timekeeping.trusted_now(tx) - datetime.fromisoformat(last) >= _ASK_EVERY


def ask_about_new(tx: Tx, kind: Kind = Kind.UNPROMPTED) -> None:
    up_to = tx.mark(_ASKED_UP_TO)
    if new := [item for item in old(tx) if not up_to or item.at > datetime.fromisoformat(up_to)]:
        ask(tx, new, kind)


def ask(tx: Tx, about: Sequence[StoredItem], kind: Kind, channel: str | None = None) -> None:
    """Show a card for the oldest of these. Deleting them brings up the next card."""
    listed = about[:_MOST_LISTED]
    tx.set_mark(_ASKED_AT, tx.now.isoformat())
    tx.set_mark(_ASKED_UP_TO, listed[-1].at.isoformat())
    show(tx, listed, kind, channel, more=len(about) > len(listed))


def open_card(tx: Tx) -> ApprovalRow | None:
    cards = (card for card in approvals.undecided(tx) if card.action == DeleteOldFiles.action)
    return next(cards, None)


def show(
    tx: Tx, listed: Sequence[StoredItem], kind: Kind, channel: str | None, *, more: bool
) -> None:
    if earlier := open_card(tx):
        board.move(tx, earlier, UNDECIDED, Stage.REPLACED, actor="clock")
    hint = _("They stay unless you tap Delete. `/files keep {handle}` takes one off this card.")
    write = DeleteOldFiles(
        title=_("🗄 **Delete these files and results? They are over {days} days old.**").format(
            days=tx.settings.retention_days
        ),
        details="\n".join(
            [
                *(line(tx, item) for item in listed),
                "",
                hint.format(handle=handle(listed[0])),
            ]
        ),
        refs=tuple(item.ref for item in listed),
        more=more,
    )
    key = f"old_files:{tx.now.timestamp()}"
    card = board.propose(
        tx, key, write, source="clock", outside=any(item.outside for item in listed)
    )
    tx.derive(f"approval:{card.id}", *write.refs)
    board.show(tx, key, card, channel, kind=kind)
