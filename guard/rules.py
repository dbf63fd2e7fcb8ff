"""Which channel a message takes, and whether it has to wait."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from config.core import Tx
from config.settings import Settings
from config.tables import OutboxRow
from guard import budget, pause, windows
from guard.exits import Channel
from guard.outcomes import Held, Hold, Skipped
from guard.payloads import Aside, Kind, Message

AWAKE_FOR = timedelta(minutes=30)
DAILY_DIGEST = time(12)
_GRACE = timedelta(hours=1)


def hourly_limit(kind: Kind, settings: Settings) -> int:
    limits = {Kind.REPLY: 600, Kind.TIMED: 60, Kind.RESULT: 12, Kind.WRITE: 600}
    return limits.get(kind, settings.hourly_limit)


def route(tx: Tx, row: OutboxRow, channels: Sequence[Channel]) -> Channel:
    """Return the row's own or the preferred channel or, if it would wait there, another.

    `channels` are those connected, the preferred one first.
    """
    wanted = next((channel for channel in channels if channel.name == row.target), channels[0])
    if windows.is_open(tx, wanted) and not _fee_hold(tx, row, wanted.name):
        return wanted
    return next(iter(with_open_window(tx, alternatives(row, wanted, channels))), wanted)


def alternatives(row: OutboxRow, channel: Channel, channels: Sequence[Channel]) -> list[Channel]:
    """Return the other phone channels that have not refused this message."""
    if row.action != Message.action or row.payload.get("aside") or not channel.traits.reaches_phone:
        return []
    ruled_out = (channel.name, *(row.refused_by or ()))
    return [each for each in channels if each.traits.reaches_phone and each.name not in ruled_out]


def with_open_window(tx: Tx, channels: Sequence[Channel]) -> list[Channel]:
    return [channel for channel in channels if windows.is_open(tx, channel)]


def hold(tx: Tx, row: OutboxRow, message: Message, channel: Channel) -> Held | Skipped | None:
    window_open = windows.is_open(tx, channel)
    if message.aside:
        wanted = (
            not window_open
            if message.aside is Aside.REPLY_REQUEST
            else window_open and not quiet_until(tx)
        )
        return None if wanted and channel.name == row.target else Skipped("not_needed")
    if row.kind == Kind.UNPROMPTED and not (message.urgent or message.soon or message.alone):
        until = _next_digest(tx, row.created_at)
        if tx.now < until:
            return Held(Hold.DIGEST, until)
    can_wait = row.kind in (Kind.RESULT, Kind.UNPROMPTED) and not message.urgent
    # Pausing is a sign that the owner is awake, but no wish to hear what was held.
    stays_held = row.reason == Hold.QUIET and bool(pause.since(tx))
    if can_wait and (morning := _end_of_quiet_hours(tx) if stays_held else quiet_until(tx)):
        return Held(Hold.QUIET, morning)
    return _fee_hold(tx, row, channel.name) if window_open else Held(Hold.WINDOW, row.expires_at)


def quiet_until(tx: Tx) -> datetime | None:
    """Return the end of quiet hours, if they are in force now."""
    if not (end := _end_of_quiet_hours(tx)):
        return None
    heard = windows.last_heard(tx)
    return None if heard and tx.now - heard < AWAKE_FOR else end


def _end_of_quiet_hours(tx: Tx) -> datetime | None:
    hours = tx.settings.quiet_hours
    return _next(tx, hours.end, tx.now) if hours and is_quiet_at(tx, tx.now) else None


def is_quiet_at(tx: Tx, at: datetime) -> bool:
    hours = tx.settings.quiet_hours
    return bool(hours and _next(tx, hours.end, at) <= _next(tx, hours.start, at))


def _next_digest(tx: Tx, after: datetime) -> datetime:
    """Return when a held message goes out if no scheduled digest has included it by then."""
    deadlines = [_next(tx, at, after) + _GRACE for at in tx.settings.digest_times]
    return min(deadlines, default=_next(tx, DAILY_DIGEST, after))


def _next(tx: Tx, at: time, after: datetime) -> datetime:
    today = tx.local(after).date()
    instants = (
        datetime.combine(today + timedelta(days), at, tx.settings.timezone).astimezone(UTC)
        for days in range(3)
    )
    return next(instant for instant in instants if instant > after)


def _fee_hold(tx: Tx, row: OutboxRow, channel: str) -> Held | None:
    """Hold what Ivy sends by herself once a channel's fees have reached their ceiling."""
    can_wait = row.kind in (Kind.RESULT, Kind.UNPROMPTED) and not row.payload.get("urgent")
    if can_wait and budget.fees_used_up(tx, channel):
        return Held(Hold.FEES, budget.bounds(tx, "daily")[1])
    return None
