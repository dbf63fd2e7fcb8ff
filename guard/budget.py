"""The cost ceiling. A call's worst case is reserved before it is made, and settled after.

A reservation that is never settled stays charged: the call may have been billed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any, Literal

from sqlalchemy import Select, bindparam, case, func, select

from config.core import Row, Tx
from config.i18n import _, dollars, moment, number
from config.tables import charges, runs
from guard import audit

BACKGROUND_SHARE = 0.7
_TOKENS_PER_DOLLAR = 1_000_000

Period = Literal["daily", "monthly"]
PERIODS: tuple[Period, ...] = ("monthly", "daily")


@dataclass(frozen=True)
class Usage:
    tokens_in: int
    tokens_out: int
    dollars: float | None
    """None for a model without a known price, which is capped in tokens instead."""
    tokens_cached: int = 0


@dataclass(frozen=True)
class Spend:
    dollars: float
    unpriced_tokens: int

    @property
    def worth(self) -> float:
        """In dollars, for an allowance. Unknown is not free."""
        return self.dollars + self.unpriced_tokens / _TOKENS_PER_DOLLAR


@dataclass(frozen=True)
class CapReached:
    period: Period
    in_tokens: bool
    background_only: bool
    resets_at: datetime
    by_allowance: bool = False
    """It is the run's own allowance that is used up, and no cap."""

    @property
    def setting(self) -> str:
        return f"IVY_BUDGET_{self.period.upper()}{'_TOKENS' if self.in_tokens else ''}"


def reserve(tx: Tx, run: Row, model: str, worst: Usage) -> int | CapReached:
    """The id of the new charge, or the cap that it would break."""
    for period in PERIODS:
        start, end = bounds(tx, period)
        total, background = spent(tx, start)
        limit = cap(tx, period)
        over_total = _exceeds(total, worst, limit, 1)
        if over_total or (run.background and _exceeds(background, worst, limit, BACKGROUND_SHARE)):
            audit.record(tx, "guard", "call_refused", f"run:{run.id}", period)
            return CapReached(period, worst.dollars is None, not over_total, end)
    if run.allowance is not None:
        tokens = worst.tokens_in + worst.tokens_out
        most = Spend(worst.dollars or 0, tokens if worst.dollars is None else 0)
        if _is_over(spent_by(tx, [run.id]).worth + most.worth, run.allowance):
            audit.record(tx, "guard", "call_refused", f"run:{run.id}", "allowance")
            return CapReached("daily", False, True, tx.now, by_allowance=True)
    charge_id: int = tx.insert(
        charges,
        at=tx.now,
        run_id=run.id,
        item=model,
        tier=run.tier,
        background=run.background,
        state="reserved",
        **_columns(worst),
    )
    return charge_id


def settle(tx: Tx, charge_id: int, usage: Usage) -> None:
    tx.update(charges, charge_id, state="settled", **_columns(usage))


def release(tx: Tx, charge_id: int) -> None:
    """For a call that the provider certainly did not carry out."""
    tx.update(charges, charge_id, state="released", **_columns(Usage(0, 0, 0)))


def charge_fee(tx: Tx, channel: str, fee: float) -> int:
    """A channel's fee counts toward the caps, but is never refused."""
    columns = _columns(Usage(0, 0, fee))
    charge_id: int = tx.insert(
        charges, at=tx.now, item=channel, background=False, state="settled", **columns
    )
    return charge_id


def cap(tx: Tx, period: Period) -> Spend:
    settings = tx.settings
    if period == "daily":
        return Spend(settings.budget_daily, settings.budget_daily_tokens)
    return Spend(settings.budget_monthly, settings.budget_monthly_tokens)


def bounds(tx: Tx, period: Period) -> tuple[datetime, datetime]:
    """The owner's current day or month."""
    first = tx.local().date()
    following = first + timedelta(days=1)
    if period == "monthly":
        first = first.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    start, end = (datetime.combine(day, time(), tx.settings.timezone) for day in (first, following))
    return start.astimezone(UTC), end.astimezone(UTC)


_UNPRICED = case((charges.c.microdollars.is_(None), charges.c.tokens_in + charges.c.tokens_out))
_SUMS = (
    select(
        charges.c.background,
        func.coalesce(func.sum(charges.c.microdollars), 0),
        func.coalesce(func.sum(_UNPRICED), 0),
    )
    .where(charges.c.at >= bindparam("since"))
    .group_by(charges.c.background)
)


def spent(tx: Tx, since: datetime) -> tuple[Spend, Spend]:
    """In all, and in the background alone."""
    rows = tx.rows(_SUMS, since=since)

    def add(rows: list[Row]) -> Spend:
        return Spend(int(sum(row[1] for row in rows)) / 1e6, int(sum(row[2] for row in rows)))

    return add(list(rows)), add([row for row in rows if row.background])


def spent_by(tx: Tx, run_ids: Sequence[int] | Select[Any]) -> Spend:
    sums = select(func.sum(charges.c.microdollars), func.sum(_UNPRICED))
    [(microdollars, tokens)] = tx.rows(sums.where(charges.c.run_id.in_(run_ids)))
    return Spend(int(microdollars or 0) / 1e6, int(tokens or 0))


def spent_today(tx: Tx, agent: str) -> Spend:
    today = runs.c.agent == agent, runs.c.started_at >= bounds(tx, "daily")[0]
    return spent_by(tx, select(runs.c.id).where(*today))


def notice(tx: Tx, reached: CapReached) -> str:
    limit = cap(tx, reached.period)
    amount = dollars(limit.dollars)
    if reached.in_tokens:
        amount = _("{count} tokens").format(count=number(limit.unpriced_tokens))
    text = _(
        "The next model call could go over your cap of {amount}, so I make none until {when}. "
        "Commands, reminders, buttons and plain briefings keep working. "
        "To go on now, raise `{setting}`."
    )
    if reached.background_only:
        text = _(
            "Background work has used its share of your cap of {amount} and does without a model "
            "until {when}. Chat keeps working. To give it more, raise `{setting}`."
        )
    when = moment(tx.local(reached.resets_at))
    return text.format(amount=amount, when=when, setting=reached.setting)


def notice_key(reached: CapReached) -> str:
    """One notice per cap and period. Two midnights in London can share a date in UTC."""
    share = ":background" if reached.background_only else ""
    return f"alert:{reached.setting}:{reached.resets_at:%Y-%m-%dT%H}{share}"


def _exceeds(used: Spend, worst: Usage, limit: Spend, share: float) -> bool:
    if worst.dollars is None:
        tokens = used.unpriced_tokens + worst.tokens_in + worst.tokens_out
        return _is_over(tokens, limit.unpriced_tokens * share)
    return _is_over(used.dollars + worst.dollars, limit.dollars * share)


def _is_over(amount: float, limit: float) -> bool:
    """An exact fit is not, though in floats 0.1 + 0.2 is more than 0.3."""
    return amount > limit and not math.isclose(amount, limit, rel_tol=1e-12)


def _columns(usage: Usage) -> dict[str, int | None]:
    return {
        "microdollars": None if usage.dollars is None else math.ceil(round(usage.dollars * 1e6, 3)),
        "tokens_in": usage.tokens_in,
        "tokens_cached": usage.tokens_cached,
        "tokens_out": usage.tokens_out,
    }
