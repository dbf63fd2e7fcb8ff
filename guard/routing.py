"""Which channel a message takes. `channels` are those connected, the preferred one first."""

from collections.abc import Sequence
from datetime import timedelta

from config.core import Row, Tx
from guard import fees, parts, windows
from guard.exits import Channel
from guard.outcomes import Failed, TryLater
from guard.payloads import Kind, Message

PATIENCE = timedelta(minutes=2)
PATIENCE_ONCE_BEGUN = timedelta(minutes=15)


def route(tx: Tx, row: Row, channels: Sequence[Channel]) -> Channel:
    """Its own channel or the preferred one; if it would wait there, another phone channel."""
    wanted = next((channel for channel in channels if channel.name == row.target), channels[0])
    if windows.is_open(tx, wanted) and not fees.hold(tx, row, wanted.name):
        return wanted
    return next(iter(_open(tx, _others(row, wanted, channels))), wanted)


def detour(
    tx: Tx, row: Row, failing: Channel, setback: TryLater | Failed, channels: Sequence[Channel]
) -> Channel | None:
    """The next channel that works, once it is clear that this one does not."""
    others = _others(row, failing, channels)
    if isinstance(setback, Failed):
        return next(iter(_open(tx, others) or others), None)
    return next(iter(_open(tx, others)), None) if _should_leave(tx, row, setback) else None


def behind_shut_window(
    tx: Tx, row: Row, failing: Channel, setback: TryLater, channels: Sequence[Channel]
) -> Channel | None:
    """The channel that it would take instead, if only the owner wrote there."""
    others = _others(row, failing, channels)
    return others[0] if others and _should_leave(tx, row, setback) else None


def _should_leave(tx: Tx, row: Row, setback: TryLater) -> bool:
    failing_for = tx.now - (row.failing_since or tx.now)
    # Starting over repeats what is out already, so that happens late, and once at most.
    if parts.has_begun(tx, row) and (row.rerouted or failing_for < PATIENCE_ONCE_BEGUN):
        return False
    # An answer is awaited where the question was asked, so it sits out a mere outage.
    lasting = row.kind != Kind.REPLY and failing_for >= PATIENCE
    return lasting or bool(setback.advice)


def _others(row: Row, channel: Channel, channels: Sequence[Channel]) -> list[Channel]:
    if row.action != Message.action or row.payload.get("aside") or not channel.traits.reaches_phone:
        return []
    ruled_out = (channel.name, *(row.refused_by or ()))
    return [each for each in channels if each.traits.reaches_phone and each.name not in ruled_out]


def _open(tx: Tx, channels: Sequence[Channel]) -> list[Channel]:
    return [channel for channel in channels if windows.is_open(tx, channel)]
