"""The record of clock jumps, and the time that is safe to expire things by.

A clock that leaps ahead looks just like a suspend or downtime. So schedules follow the clock at
once, but deletion and expiry count a gap only once it has stayed uncorrected for a while.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel

from config.core import Tx

MARK = "clock"
LONGEST_STEP = timedelta(hours=25)
"""A gap up to this length is believed at once."""
LONGEST_DOUBT = timedelta(days=30)
LONGEST_WAIT = timedelta(minutes=15)
"""The longest that a run waits for its next try."""


class Gap(BaseModel):
    """Time that Ivy did not see pass."""

    length: timedelta
    age: timedelta = timedelta()
    """How long Ivy has run since. A later gap counts for `LONGEST_STEP` at most."""

    @property
    def is_doubted(self) -> bool:
        return self.length > LONGEST_STEP and self.age < min(self.length, LONGEST_DOUBT)

    @property
    def may_be_undone(self) -> bool:
        """True if a step back would still count as its correction."""
        return self.age < (LONGEST_DOUBT if self.length > LONGEST_STEP else 2 * LONGEST_STEP)


class Occurrence(BaseModel):
    """When a repeating commitment was due next."""

    version: int
    due_at: datetime
    moved_from: datetime | None


class StepBack(BaseModel):
    """A backward jump that corrects no known gap, so the present time may be the wrong one."""

    left_at: datetime
    length: timedelta = timedelta()
    followed: timedelta = timedelta()
    """How much of the length the schedules have followed."""
    number: int
    last_ids: dict[str, int]
    occurrences: dict[int, Occurrence]


class Record(BaseModel):
    seen: datetime | None = None
    gaps: list[Gap] = []
    behind: StepBack | None = None
    steps_back: int = 0
    moves: dict[int, Occurrence] = {}
    """Each commitment's last moved occurrence that came due, since firing leaves no trace of it."""
    notice: str = ""
    """The outbox key of the notice about a jump that has not been undone."""


def load(tx: Tx) -> Record:
    return Record.model_validate_json(tx.mark(MARK) or "{}")


def save(tx: Tx, record: Record) -> None:
    tx.set_mark(MARK, record.model_dump_json())


def trusted_now(tx: Tx) -> datetime:
    """Return the present time less every gap that is still in doubt."""
    record = load(tx)
    now = record.seen if record.seen and tx.now - record.seen > LONGEST_STEP else tx.now
    return now - sum((gap.length for gap in record.gaps if gap.is_doubted), timedelta())


def is_ahead(tx: Tx, retry_at: datetime | None) -> bool:
    """True if a wait is not over. One beyond `LONGEST_WAIT` comes from a clock that was wrong."""
    return retry_at is not None and tx.now < retry_at <= tx.now + LONGEST_WAIT


def as_trusted(tx: Tx) -> Tx:
    """Return the same transaction at the trusted time, for deciding what is old."""
    return replace(tx, now=trusted_now(tx))
