"""Asking whether old files may go: about each once, and about all in one card."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.agent.cards import board
from bot.agent.record import StoredItem
from bot.features.files import stored
from bot.features.files.writes import DeleteOldFiles
from config.core import Row, Tx
from config.i18n import _
from guard import approvals, timekeeping
from guard.approvals import UNDECIDED, Stage
from guard.payloads import Kind

_ASK_EVERY = timedelta(days=180)
_MOST_LISTED = 30
_ASKED_AT = "old_files_asked_at"
_ASKED_UP_TO = "old_files_asked_up_to"


def old(tx: Tx) -> list[StoredItem]:
    cutoff = timekeeping.trusted_now(tx) - timedelta(days=tx.settings.retention_days)
    return stored.unused_since(tx, cutoff)


def may_ask(tx: Tx) -> bool:
    last = tx.mark(_ASKED_AT)
    return not last or timekeeping.trusted_now(tx) - datetime.fromisoformat(last) >= _ASK_EVERY


def ask_about_new(tx: Tx, kind: Kind = Kind.UNPROMPTED) -> None:
    up_to = tx.mark(_ASKED_UP_TO)
    if new := [item for item in old(tx) if not up_to or item.at > datetime.fromisoformat(up_to)]:
        ask(tx, new, kind)


def ask(tx: Tx, about: Sequence[StoredItem], kind: Kind, channel: str | None = None) -> None:
    """Start with the oldest. Deleting them brings up the next card."""
    listed = about[:_MOST_LISTED]
    tx.set_mark(_ASKED_AT, tx.now.isoformat())
    tx.set_mark(_ASKED_UP_TO, listed[-1].at.isoformat())
    show(tx, listed, kind, channel, more=len(about) > len(listed))


def open_card(tx: Tx) -> Row | None:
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
                *(stored.line(tx, item) for item in listed),
                "",
                hint.format(handle=stored.handle(listed[0])),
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
