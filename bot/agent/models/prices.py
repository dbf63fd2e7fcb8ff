"""Prices learned from a provider's own bills, for the models that litellm has no price for."""

from dataclasses import replace

from config.core import Tx
from guard.budget import Usage

# A bill gives only the total. These are the usual prices relative to a token of input.
_OUTPUT, _CACHED = 5, 0.1
_KEPT = 0.9  # Of the highest price so far: a router may pick a dearer host next time.
_BEFORE_THE_FIRST_BILL = {"openrouter": 5e-6}  # A token of input on a deep model, in dollars.


def learn(tx: Tx, model: str, billed: Usage) -> None:
    if billed.dollars is not None and (weight := _weight(billed)) > 0:
        before = float(tx.mark(f"price:{model}") or 0)
        tx.set_mark(f"price:{model}", repr(max(billed.dollars / weight, before * _KEPT)))


def estimate(tx: Tx, model: str, usage: Usage) -> Usage:
    """Return `usage` with a price, if it had none and its provider is known to bill."""
    if usage.dollars is not None:
        return usage
    if price := tx.mark(f"price:{model}") or _BEFORE_THE_FIRST_BILL.get(model.partition("/")[0]):
        return replace(usage, dollars=float(price) * _weight(usage))
    return usage


def _weight(usage: Usage) -> float:
    return usage.tokens_in - (1 - _CACHED) * usage.tokens_cached + _OUTPUT * usage.tokens_out
