"""How far an entry is to be relied on. Worked out when asked, so no machine can overwrite it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, select

from bot.memory import ratings
from bot.memory.kinds import Kind, Lifetime, Progress, Trust
from config.core import Tx
from config.tables import runs
from config.tables.memory import MemoryRow, journal, supplies
from config.tables.memory import ratings as ratings_table

HALF_LIVES: dict[str, timedelta] = {
    Lifetime.OPERATIONAL: timedelta(days=14),
    Lifetime.STRATEGIC: timedelta(days=120),
}
HALF_LIFE_OF_STYLE = timedelta(days=45)

_LATEST_SUPPLIES = 100
_BY_PROGRESS: dict[str, bool] = {Progress.DONE: True, Progress.STUCK: False}
_HANDOVERS = (
    select(journal.c.id, journal.c.at, journal.c.progress, journal.c.used)
    .select_from(supplies.join(runs).join(journal, journal.c.id == runs.c.handover_id))
    .where(supplies.c.ref == bindparam("ref"))
    .order_by(supplies.c.id.desc())
    .limit(_LATEST_SUPPLIES)
)
_RATINGS = select(ratings_table).where(
    ratings_table.c.subject.in_(bindparam("subjects", expanding=True))
)


class Outcome(NamedTuple):
    at: datetime
    good: bool


def confidence(tx: Tx, entry: MemoryRow) -> float:
    """Return 1 when just confirmed, fading towards 0 by its lifetime."""
    if entry.trust == Trust.OWNER or entry.lifetime == Lifetime.PERMANENT:
        return 1
    if (rating := ratings.by_owner(tx, f"memory:{entry.id}")) and rating.good:
        return 1
    confirmed: list[datetime] = [entry.confirmed_at]
    if entry.kind == Kind.PATTERN:  # To work is to be confirmed.
        confirmed += [outcome.at for outcome in outcomes(tx, entry) if outcome.good]
    half_life = HALF_LIVES[entry.lifetime]
    if entry.kind == Kind.STYLE:
        half_life = min(half_life, HALF_LIFE_OF_STYLE)
    return float(0.5 ** max(0, (tx.now - max(confirmed)) / half_life))


def score(tx: Tx, pattern: MemoryRow) -> float:
    """Return the share of good outcomes among the runs that used it; 0.5 while there are none."""
    if rating := ratings.by_owner(tx, f"memory:{pattern.id}"):
        return float(rating.good)
    known = outcomes(tx, pattern)
    return sum(outcome.good for outcome in known) / len(known) if known else 0.5


def outcomes(tx: Tx, pattern: MemoryRow) -> list[Outcome]:
    """Return one for each recent handover that names it. Unrated open work has none."""
    rows = tx.rows(_HANDOVERS, ref=f"memory:{pattern.id}")
    handovers = {f"journal:{row.id}": row for row in rows if pattern.id in (row.used or ())}
    if not handovers:
        return []
    verdicts = {ref: _BY_PROGRESS.get(row.progress) for ref, row in handovers.items()}
    rated = tx.rows(_RATINGS, subjects=list(handovers))
    if rated and ratings.agreement(tx).counts:
        verdicts |= {row.subject: row.good for row in rated if row.rater == ratings.JUDGE}
    verdicts |= {row.subject: row.good for row in rated if row.rater == ratings.OWNER}
    return [Outcome(handovers[ref].at, good) for ref, good in verdicts.items() if good is not None]
