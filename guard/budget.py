"""The cost ceiling. A call's worst case is reserved before it is made, and settled after.

A reservation that is never settled stays charged: the call may have been billed. A channel's
fees are stored as charges without a tier, and count toward no cap of the models'.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, bindparam, case, func, select

from config.core import AnyRow, Tx
from config.i18n import _, channel_name, dollars, moment, number
from config.tables import RunRow, charges, runs
from config.tables import outbox as outbox_table
from guard import audit, outbox
from guard.payloads import Kind, Message

BACKGROUND_SHARE = 0.7
OUTAGE_SHARE = 0.1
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


def would_break(tx: Tx, run: RunRow, worst: Usage) -> CapReached | None:
    """Return the cap or allowance that a call of this size could break."""
    for period in PERIODS:
        start, end = bounds(tx, period)
        limit = cap(tx, period)
        total, background = spent(tx, start)
        # A model without a known price need not be free.
        if not limit.dollars or (worst.dollars is None and total.dollars >= limit.dollars):
            return CapReached(period, False, False, end)
        over_total = _exceeds(total, worst, limit, 1)
        if over_total or (run.background and _exceeds(background, worst, limit, BACKGROUND_SHARE)):
            return CapReached(period, worst.dollars is None, not over_total, end)
    if run.allowance is not None:
        tokens = worst.tokens_in + worst.tokens_out
        most = Spend(worst.dollars or 0, tokens if worst.dollars is None else 0)
        if _is_over(spent_by(tx, [run.id]).worth + most.worth, run.allowance):
            return CapReached("daily", False, True, tx.now, by_allowance=True)
    return None


def reserve(tx: Tx, run: RunRow, model: str, worst: Usage) -> int | CapReached:
    """Return the id of the new charge, or the cap that it would break."""
    if reached := would_break(tx, run, worst):
        reason = "allowance" if reached.by_allowance else reached.period
        audit.record(tx, "guard", "call_refused", f"run:{run.id}", reason)
        return reached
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
    """Cancel the charge of a call that the provider certainly did not carry out."""
    tx.update(charges, charge_id, state="released", **_columns(Usage(0, 0, 0)))


def settle_unanswered(tx: Tx, charge_id: int) -> None:
    """Settle a call whose connection broke or timed out, which may or may not be billed.

    It counts at its reservation, until such calls have taken their share of a cap or allowance.
    """
    charge = tx.get(charges, charge_id)
    is_priced = charge.microdollars is not None
    # In millionths of a dollar, or in tokens.
    limits = [
        (
            _so_far(tx, period),
            cap(tx, period).dollars * 1e6 if is_priced else cap(tx, period).unpriced_tokens,
        )
        for period in PERIODS
    ]
    if (run := tx.find(runs, id=charge.run_id)) and run.allowance is not None:
        limits.append((charges.c.run_id == run.id, run.allowance * 1e6))
    lost = select(func.sum(charges.c.microdollars if is_priced else _UNPRICED))
    lost = lost.where(charges.c.state == "unanswered")
    room = min(int(most * OUTAGE_SHARE) - int(tx.value(lost.where(it)) or 0) for it, most in limits)
    reserved = (charge.microdollars or 0) if is_priced else charge.tokens_in + charge.tokens_out
    if (counted := min(reserved, room)) <= 0:
        return release(tx, charge_id)
    tokens = {
        name: getattr(charge, name) * counted // reserved for name in ("tokens_in", "tokens_out")
    }
    microdollars = counted if is_priced else None
    return tx.update(charges, charge_id, state="unanswered", microdollars=microdollars, **tokens)


def charge_fee(tx: Tx, channel: str, fee: float) -> int:
    """Record a channel's fee. The one that reaches the day's ceiling tells the owner."""
    columns = _columns(Usage(0, 0, fee))
    charge_id: int = tx.insert(
        charges, at=tx.now, item=channel, background=False, state="settled", **columns
    )
    key = f"alert:IVY_BUDGET_DAILY_FEES:{tx.local().date()}"
    if fees_used_up(tx, channel) and not tx.find(outbox_table, key=key):
        text = _(
            "Today's fees on {channel} have reached your ceiling of {amount}. Answers, what you "
            "have scheduled and what is urgent still come here; the rest takes another channel or "
            "waits for tomorrow. To change that, raise `IVY_BUDGET_DAILY_FEES`."
        ).format(channel=channel_name(channel), amount=dollars(tx.settings.budget_daily_fees))
        outbox.post(tx, key, Kind.REPLY, Message(text=text), channel=channel)
    return charge_id


def fees_today(tx: Tx, channel: str | None = None) -> float:
    fees = select(func.sum(charges.c.microdollars)).where(
        _so_far(tx, "daily"), charges.c.tier.is_(None)
    )
    return int(tx.value(fees.filter_by(item=channel) if channel else fees) or 0) / 1e6


def fees_used_up(tx: Tx, channel: str) -> bool:
    """True if today's fees have reached their ceiling. Never for a free channel."""
    fees = fees_today(tx, channel)
    return fees > 0 and fees >= tx.settings.budget_daily_fees


def cap(tx: Tx, period: Period) -> Spend:
    settings = tx.settings
    if period == "daily":
        return Spend(settings.budget_daily, settings.budget_daily_tokens)
    return Spend(settings.budget_monthly, settings.budget_monthly_tokens)


def bounds(tx: Tx, period: Period) -> tuple[datetime, datetime]:
    """Return the start and end of the owner's current day or month."""
    first = tx.local().date()
    following = first + timedelta(days=1)
    if period == "monthly":
        first = first.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    start, end = (datetime.combine(day, time(), tx.settings.timezone) for day in (first, following))
    return start.astimezone(UTC), end.astimezone(UTC)


def _so_far(tx: Tx, period: Period) -> ColumnElement[bool]:
    """Select the period's charges, without those that a wrong clock dated after today."""
    return (charges.c.at >= bounds(tx, period)[0]) & (charges.c.at < bounds(tx, "daily")[1])


_UNPRICED = case((charges.c.microdollars.is_(None), charges.c.tokens_in + charges.c.tokens_out))
_SUMS = (
    select(
        charges.c.background,
        func.coalesce(func.sum(charges.c.microdollars), 0),
        func.coalesce(func.sum(_UNPRICED), 0),
    )
    .where(charges.c.at >= bindparam("since"), charges.c.at < bindparam("until"))
    .where(charges.c.tier.is_not(None))
    .group_by(charges.c.background)
)


def spent(tx: Tx, since: datetime) -> tuple[Spend, Spend]:
    """Return what was spent on models: in all, and in the background alone."""
    # After the clock has gone back, later days' spending must not use up today's cap.
    rows = tx.rows(_SUMS, since=since, until=bounds(tx, "daily")[1])

    def add(rows: list[AnyRow]) -> Spend:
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
        "Commands, buttons and scheduled messages that need no model keep working. "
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
    """Return one key per cap and period. Two midnights in London can share a date in UTC."""
    share = ":background" if reached.background_only else ""
    return f"alert:{reached.setting}:{reached.resets_at:%Y-%m-%dT%H}{share}"


def _exceeds(used: Spend, worst: Usage, limit: Spend, share: float) -> bool:
    if worst.dollars is None:
        tokens = used.unpriced_tokens + worst.tokens_in + worst.tokens_out
        return _is_over(tokens, limit.unpriced_tokens * share)
    return _is_over(used.dollars + worst.dollars, limit.dollars * share)


def _is_over(amount: float, limit: float) -> bool:
    """True if over the limit by more than rounding: in floats 0.1 + 0.2 is more than 0.3."""
    return amount > limit and not math.isclose(amount, limit, rel_tol=1e-12)


def _columns(usage: Usage) -> dict[str, int | None]:
    return {
        "microdollars": None if usage.dollars is None else math.ceil(round(usage.dollars * 1e6, 3)),
        "tokens_in": usage.tokens_in,
        "tokens_cached": usage.tokens_cached,
        "tokens_out": usage.tokens_out,
    }
