"""Waiting for a model that is away. The wait is stored with the run, so it survives a restart."""

from datetime import datetime, timedelta

from bot.agent.models.prompt import PASSING, ModelFailure
from config.core import Tx
from config.i18n import _
from config.tables import RunRow, runs
from config.tables import outbox as outbox_table
from guard import outbox, timekeeping
from guard.payloads import Kind, Message

PATIENCE = timekeeping.LONGEST_WAIT
_LONGER_THAN_ANY_WAIT = timedelta(hours=1)
_SHORTEST_WAIT = timedelta(seconds=5)
_LONGEST_WAIT = timedelta(minutes=1)
_WORTH_TELLING = timedelta(seconds=15)
_TOLD = "model_outage_told"


class Postponed(Exception):
    """A job's model is away. The job goes back on the queue until its run's next try."""


def note_retry_after(tx: Tx, model: str, seconds: float) -> None:
    """Record a provider's Retry-After, for every run and process."""
    until = tx.now + min(timedelta(seconds=seconds), PATIENCE)
    tx.set_mark(f"retry_after:{model}", until.isoformat())


def retry_after(tx: Tx, model: str) -> datetime | None:
    until = _moment(tx, f"retry_after:{model}")
    return until if timekeeping.is_ahead(tx, until) else None


def postpone(tx: Tx, run_id: int, failure: ModelFailure) -> bool:
    """Set the run's next try. False if waiting will not help, or has lasted long enough."""
    run = tx.get(runs, run_id)
    since = min(run.failing_since or tx.now, tx.now)
    if tx.now - since > _LONGER_THAN_ANY_WAIT:  # Ivy was off or paused, and tried nothing.
        since = tx.now
    if failure.cause not in PASSING or tx.now - since >= PATIENCE:
        return False
    wait = tx.now - since  # It doubles with each try.
    if run.job_id and not run.task_id:  # Such a job starts over, and reads its sources again.
        wait = max(wait, _LONGEST_WAIT)
    else:
        wait = min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT)
    retry_at = max(min(tx.now + wait, since + PATIENCE), failure.retry_at or tx.now)
    tx.update(runs, run_id, failing_since=since, retry_at=retry_at)
    return True


def is_waiting(tx: Tx, run: RunRow) -> bool:
    return timekeeping.is_ahead(tx, run.retry_at)


def tell(tx: Tx, run_id: int, key: str, kind: Kind, text: str, channel: str | None) -> None:
    """Say once that a postponed run waits, unless the wait is still too short to be noticed.

    Background work stays silent if the owner has heard of this outage already.
    """
    run, told = tx.get(runs, run_id), _moment(tx, _TOLD)
    is_known = kind is not Kind.REPLY and told and abs(tx.now - told) < PATIENCE
    assert run.retry_at
    assert run.failing_since
    is_short = run.retry_at - run.failing_since < _WORTH_TELLING
    if is_known or is_short or tx.find(outbox_table, key=key):
        return
    tx.set_mark(_TOLD, tx.now.isoformat())
    stale = None if kind is Kind.REPLY else tx.now + PATIENCE
    message, sources = Message(text=text), [f"run:{run_id}"]
    outbox.post(tx, key, kind, message, channel=channel, sources=sources, expires_at=stale)


def tell_in_chat(tx: Tx, run_id: int, key: str, failure: ModelFailure, channel: str | None) -> None:
    promise = _(
        "I keep trying for 15 minutes and will answer when it is back; /stop calls that off."
    )
    tell(tx, run_id, key, Kind.REPLY, f"⏳ {failure.outage()} {promise}", channel)


def _moment(tx: Tx, name: str) -> datetime | None:
    return datetime.fromisoformat(mark) if (mark := tx.mark(name)) else None
