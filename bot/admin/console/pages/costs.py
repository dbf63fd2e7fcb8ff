"""Cost by day, tier and agent. A call without a known price is counted apart, never as free."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from sqlalchemy import bindparam, case, func, select

from bot.admin.console import params, routes, words
from bot.admin.console.routes import Query
from bot.memory.journal import start_of
from config.core import AnyRow, Tx
from config.i18n import _
from config.providers import Tier
from config.tables import charges, runs

_PERIODS = (7, 30, 90)
_USUAL_PERIOD = 30
_FEES = "fees"
_TOKENS = charges.c.tokens_in + charges.c.tokens_out
_IS_UNPRICED = charges.c.microdollars.is_(None)
# One query for each day, since only Python knows when the owner's days begin.
_OF_A_DAY = (
    select(
        charges.c.tier,
        runs.c.agent,
        func.count().label("calls"),
        func.sum(charges.c.microdollars).label("microdollars"),
        func.count(case((_IS_UNPRICED, 1))).label("unpriced_calls"),
        func.sum(case((_IS_UNPRICED, _TOKENS))).label("unpriced_tokens"),
        func.sum(charges.c.tokens_in).label("tokens_in"),
        func.sum(charges.c.tokens_cached).label("tokens_cached"),
    )
    .outerjoin_from(charges, runs)
    .where(charges.c.at >= bindparam("start"), charges.c.at < bindparam("end"))
    .where(charges.c.state != "released")
    .group_by(charges.c.tier, runs.c.agent)
)


@dataclass
class Sum:
    calls: int = 0
    dollars: float = 0
    unpriced_calls: int = 0
    unpriced_tokens: int = 0
    tokens_in: int = 0
    tokens_cached: int = 0

    def add(self, row: AnyRow) -> None:
        self.calls += row.calls
        self.dollars += int(row.microdollars or 0) / 1e6
        self.unpriced_calls += row.unpriced_calls
        self.unpriced_tokens += int(row.unpriced_tokens or 0)
        self.tokens_in += int(row.tokens_in)
        self.tokens_cached += int(row.tokens_cached)


def _costs(tx: Tx, query: Query) -> dict[str, Any]:
    length, today = params.number_in(query, "days"), tx.local().date()
    period = timedelta(days=length if length in _PERIODS else _USUAL_PERIOD)
    last = min(params.day_in(query, "until") or today, today)
    days = {last - timedelta(days=ago): Sum() for ago in reversed(range(period.days))}
    tiers = {**{tier.value: _tier(tier) for tier in Tier}, _FEES: _("Channel fees")}
    total, by_tier = Sum(), {tier: Sum() for tier in tiers}
    by_agent: dict[str | None, Sum] = defaultdict(Sum)
    stacks: dict[date, dict[str, float]] = {day: dict.fromkeys(tiers, 0) for day in days}
    for day, of_day in days.items():
        start, end = start_of(tx, day), start_of(tx, day + timedelta(days=1))
        for row in tx.rows(_OF_A_DAY, start=start, end=end):
            for each in (total, of_day, by_tier[row.tier or _FEES], by_agent[row.agent]):
                each.add(row)
            stacks[day][row.tier or _FEES] += int(row.microdollars or 0) / 1e6
    agents = sorted(by_agent.items(), key=lambda pair: (-pair[1].dollars, -pair[1].calls))
    first_charge = tx.value(select(func.min(charges.c.at)))
    return {
        "periods": _PERIODS,
        "days": days,
        "stacks": stacks,
        "total": total,
        "tiers": [(tiers[tier], tier, its) for tier, its in by_tier.items() if its.calls],
        "agents": [
            (words.agent(tx, code) if code else tiers[_FEES], "", its) for code, its in agents
        ],
        "earlier": last - period
        if first_charge and first_charge < start_of(tx, min(days))
        else None,
        "later": last + period if last < today else None,
        "caps": (tx.settings.budget_daily, tx.settings.budget_monthly),
    }


def _tier(tier: Tier) -> str:
    return {Tier.FAST: _("Fast"), Tier.STANDARD: _("Standard"), Tier.DEEP: _("Deep")}[tier]


ROUTES = [routes.page("costs", _costs)]
