"""A week's cost by tier and agent, and what the same tokens would have cost on the deep model."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import func, select

from bot.agent.models import gateway
from bot.pipeline.reports import spender
from config.core import Row, Tx
from config.i18n import _, channel_name, dollars, number
from config.providers import Tier
from config.tables import charges, runs

_WITHOUT_A_TIER = ("embedding", "transcription")


def lines(tx: Tx, start: datetime, end: datetime) -> list[str]:
    groups = (runs.c.agent, charges.c.tier, charges.c.item, charges.c.state)
    unpriced = charges.c.microdollars.is_(None)
    sums = (charges.c.microdollars, charges.c.tokens_in, charges.c.tokens_out)
    rows = tx.rows(
        select(*groups, *(func.sum(column).label(column.name) for column in sums))
        .outerjoin_from(charges, runs)
        .where(charges.c.at.between(start, end), charges.c.state != "released")
        .group_by(*groups, unpriced)
    )
    total = _("Cost: {amount}").format(amount=_amount(rows))
    if not rows:
        return [total]
    by_tier = _shares(rows, lambda row: f"`{row.tier}`" if _has_tier(row) else _("other"))
    by_agent = _shares(
        rows, lambda row: spender(row.agent) if row.agent else channel_name(row.item)
    )
    # An interrupted call holds its reservation, which says nothing of its tokens.
    compared = [row for row in rows if _has_tier(row) and row.state == "settled"]
    return [
        total,
        _("By tier: {shares}").format(shares=by_tier),
        _("By agent: {shares}").format(shares=by_agent),
        *([_saving(tx, compared)] if compared else []),
    ]


def _has_tier(row: Row) -> bool:
    return bool(row.tier) and row.agent not in _WITHOUT_A_TIER


def _shares(rows: Sequence[Row], name: Callable[[Row], str]) -> str:
    groups = defaultdict(list)
    for row in rows:
        groups[name(row)].append(row)
    dearest_first = sorted(groups, key=lambda each: (-_dollars(groups[each]), each))
    return "; ".join(f"{each} {_amount(groups[each])}" for each in dearest_first)


def _dollars(rows: Sequence[Row]) -> float:
    return sum(int(row.microdollars or 0) for row in rows) / 1e6


def _amount(rows: Sequence[Row]) -> str:
    unpriced = sum(int(row.tokens_in + row.tokens_out) for row in rows if row.microdollars is None)
    if not unpriced:
        return dollars(_dollars(rows))
    tokens = _("{count} tokens without a known price").format(count=number(unpriced))
    return f"{dollars(_dollars(rows))} + {tokens}" if _dollars(rows) else tokens


def _saving(tx: Tx, rows: Sequence[Row]) -> str:
    unknown = _("No saving is estimated: the price of `{model}` is unknown.")
    if unpriced := sorted(row.item for row in rows if row.microdollars is None):
        return unknown.format(model=unpriced[0])
    if not (deep := tx.settings.tiers().get(Tier.DEEP)):
        return _("No saving is estimated: no model is connected.")
    if not gateway.is_warm():
        return _("No saving is estimated: the prices are not loaded yet. /week tries again.")
    if not (rates := gateway.token_prices(deep.model)):
        return unknown.format(model=deep.model)
    baseline = sum(int(row.tokens_in) * rates[0] + int(row.tokens_out) * rates[1] for row in rows)
    text = _("Estimated saving: {saving}, against {baseline} for the same tokens on `{model}`")
    saving = round(baseline - _dollars(rows), 4) + 0.0  # Never "-0".
    return text.format(saving=dollars(saving), baseline=dollars(baseline), model=deep.model)
