"""Telling the owner, once, when Telegram may have dropped input that Ivy did not fetch in time."""

from datetime import datetime, timedelta

from sqlalchemy import select

from bot.channels.telegram.updates import NAME
from config import mark_names
from config.core import Core, Tx
from config.i18n import _, moment
from config.tables import firings
from guard import approvals, outbox
from guard.payloads import Kind, Message

_TAPS_LAST = timedelta(seconds=150)
_MESSAGES_LAST = timedelta(hours=24)
_ANSWERED_WITHIN = timedelta(hours=1)
_SHORTEST_GAP = timedelta(minutes=1)  # The notice names minutes.
_NOTE_EVERY = timedelta(seconds=40)
_LISTENING = mark_names.LISTENING + NAME
_BOT = f"{_LISTENING}:bot"


class Gaps:
    """Measures the time between the polls of one connection.

    It goes by Telegram's clock, since on Ivy's own a sleep and a jump look alike.
    """

    def __init__(self, core: Core, bot_id: int) -> None:
        self._core, self._bot_id = core, str(bot_id)
        self._polled_at: datetime | None = None
        self._noted_at = core.clock.now()

    def note_poll(self, answered_at: datetime | None) -> None:
        """Record a poll whose updates are stored, and tell of the gap before it."""
        now = self._core.clock.now()
        answered_at = answered_at or now
        gap = answered_at - self._polled_at if self._polled_at else None
        if gap is None or gap > _TAPS_LAST or abs(now - self._noted_at) > _NOTE_EVERY:
            with self._core.write(quietly=True) as tx:
                _tell(tx, self._downtime(tx) if gap is None else gap)
                if gap is None:
                    tx.set_mark(_BOT, self._bot_id)
                tx.set_mark(_LISTENING, tx.now.isoformat())
            self._noted_at = now
        self._polled_at = answered_at

    def close(self) -> None:
        """Record that Ivy was listening until now."""
        if self._polled_at:
            with self._core.write() as tx:
                tx.set_mark(_LISTENING, tx.now.isoformat())

    def _downtime(self, tx: Tx) -> timedelta:
        listened, same_bot = tx.mark(_LISTENING), tx.mark(_BOT) in (None, self._bot_id)
        return tx.now - datetime.fromisoformat(listened) if listened and same_bot else timedelta()


def _had_just_rung(tx: Tx, gap_began: datetime) -> bool:
    """True if a reminder that rang shortly before the gap still has its buttons."""
    recent = firings.c.due_at.between(gap_began - _ANSWERED_WITHIN, gap_began)
    return bool(tx.first(select(firings.c.id).filter_by(state="open").where(recent)))


def _tell(tx: Tx, gap: timedelta) -> None:
    lines = []
    if gap > _MESSAGES_LAST + _SHORTEST_GAP and tx.settings.telegram_owner:
        text = _(
            "I was offline for more than a day, so what you wrote here between {start} and {end} "
            "has not reached me. If you wrote anything then, please send it again."
        )
        start, end = (moment(tx.local(tx.now - ago)) for ago in (gap, _MESSAGES_LAST))
        lines.append(text.format(start=start, end=end))
    if gap > _TAPS_LAST and approvals.undecided(tx):
        lines.append(
            _(
                "I was offline for a while and may have missed a tap. "
                "If a card is still open, tap again; /approvals shows them."
            )
        )
    elif gap > _TAPS_LAST and _had_just_rung(tx, tx.now - gap):
        lines.append(
            _("I was offline for a while. If you tapped a reminder's button meanwhile, tap again.")
        )
    if lines:
        message = Message(text="\n\n".join(lines))
        outbox.post(tx, f"offline:{NAME}:{tx.now.timestamp()}", Kind.RESULT, message, channel=NAME)
