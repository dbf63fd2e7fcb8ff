"""What the owner follows: feeds, pages and topics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import select
from yarl import URL

from bot.features.web import queries, typed
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.tables.watching import WatchRow, watches
from guard import audit
from guard.text import literal

MOST_WATCHES = 20
MOST_HOURS = 720

_ADDRESS = re.compile(r"\w+://.*|(?:[\w-]+\.)+[a-zA-Z]{2,}(?::\d+)?(?:/\S*)?", re.DOTALL)
_SLACK = timedelta(minutes=2)  # Or a check just after a heartbeat would miss its next one.
_FOLLOWED = select(watches).where(watches.c.removed_at.is_(None)).order_by(watches.c.id)


class Source(StrEnum):
    ADDRESS = "address"
    """The first check finds out whether it is a feed or a page."""
    FEED = "feed"
    PAGE = "page"
    TOPIC = "topic"


@dataclass(frozen=True)
class NewWatch:
    kind: Source
    target: str
    hours: int


def followed(tx: Tx) -> Sequence[WatchRow]:
    return tx.rows(_FOLLOWED)


def due(tx: Tx) -> list[WatchRow]:
    return [row for row in followed(tx) if row.due_at <= tx.now]


def postpone(tx: Tx, row: WatchRow) -> None:
    tx.update(watches, row.id, due_at=tx.now + timedelta(hours=row.hours) - _SLACK)


def checked(tx: Tx, what: str, hours: int | None, *, own_words: bool) -> NewWatch:
    """Validate an address or a topic, without any request. Raises UserError."""
    if is_address(what := what.strip()):
        kind, target, usual, fewest = Source.ADDRESS, str(typed.parse(what)), 6, 1
        if not own_words:
            queries.refuse_private(target, tx.settings)
    else:
        require_search(tx.settings.search_provider)
        kind, target, usual, fewest = Source.TOPIC, queries.screened(what, tx.settings), 24, 6
    if not fewest <= (hours := usual if hours is None else hours) <= MOST_HOURS:
        text = _("I can look at this every {fewest} to {most} hours. Choose an interval in there.")
        raise UserError(text.format(fewest=fewest, most=MOST_HOURS))
    _check_room(tx, target)
    return NewWatch(kind, target, hours)


def is_address(what: str) -> bool:
    return _ADDRESS.fullmatch(what.strip()) is not None


def require_search(provider: str) -> None:
    if provider == "off":
        raise UserError(_("A topic needs a search provider. `ivy setup web` chooses one."))


def follow(tx: Tx, wanted: NewWatch, *, source: str, outside: bool) -> WatchRow:
    """Add a watch, or resume an earlier one with its predictions at the new interval."""
    if known := tx.find(watches, target=wanted.target):
        watch_id = known.id
        resume(tx, known, wanted.hours, actor=source)
        tx.update(watches, watch_id, outside=outside)
    else:
        watch_id = tx.insert(watches, **vars(wanted), outside=outside, due_at=tx.now)
        audit.record(tx, source, "watch_set", f"watch:{watch_id}")
    tx.derive(f"watch:{watch_id}", source)
    return tx.get(watches, watch_id)


def resume(tx: Tx, row: WatchRow, hours: int, *, actor: str) -> None:
    _check_room(tx, row.target)
    due_at = row.read_at + timedelta(hours=hours) - _SLACK if row.read_at else tx.now
    tx.update(watches, row.id, hours=hours, due_at=due_at, removed_at=None)
    audit.record(tx, actor, "watch_set", f"watch:{row.id}")


def remove(tx: Tx, row: WatchRow, *, actor: str) -> None:
    tx.update(watches, row.id, removed_at=tx.now)
    audit.record(tx, actor, "watch_removed", f"watch:{row.id}")


def by_id(tx: Tx, watch_id: int, *, even_removed: bool = False) -> WatchRow:
    if (row := tx.find(watches, id=watch_id)) and (even_removed or not row.removed_at):
        return row
    raise UserError(_("There is no watch #{id}. /watch lists them.").format(id=watch_id))


def name(row: WatchRow) -> str:
    """Return the topic or host as plain text. The rest of an address may be a password."""
    return f"#{row.id} {row.target if row.kind == Source.TOPIC else URL(row.target).host}"


def line(row: WatchRow) -> str:
    text = _("#{id} {target}, every {hours} h")
    return text.format(id=row.id, target=literal(row.target), hours=row.hours)


def confirmation(tx: Tx, row: WatchRow) -> str:
    text = _("👁 Following {watch}. What is new from now on comes with a briefing.")
    return "\n\n".join([text.format(watch=line(row)), *caveats(tx)])


def removal_notice(row: WatchRow) -> str:
    return _("No longer following {watch}.").format(watch=line(row))


def caveats(tx: Tx) -> list[str]:
    off = _("⚠️ `IVY_HEARTBEAT` is off, so I look at nothing until you turn it on.")
    return [] if tx.settings.heartbeat else [off]


def _check_room(tx: Tx, target: str) -> None:
    if sum(row.target != target for row in followed(tx)) >= MOST_WATCHES:
        text = _("I follow at most {count} things. Remove one first; /watch lists them.")
        raise UserError(text.format(count=MOST_WATCHES))
