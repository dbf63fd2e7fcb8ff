"""`.venv/bin/python -m benchmarks.cost [FILE]`. FILE keeps the requests, to price them again."""

import asyncio
import json
import logging
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.cost import prose
from benchmarks.cost.pricing import FIXED_PRICES, Call, metered
from benchmarks.cost.replay import replay
from bot.agent.models import gateway
from config.home import Home
from config.providers import PRESETS, preset


async def calls_of_the_day(kept):
    await gateway.warm_up()
    if kept and kept.exists():
        return [Call(**each) for each in json.loads(kept.read_text())]
    with tempfile.TemporaryDirectory() as folder:
        calls = await replay(Home(Path(folder, "home")))
    if kept:
        kept.write_text(json.dumps([asdict(call) for call in calls]))
    return calls


def total(priced, prices):
    return sum(tokens.dollars(*prices[call.tier]) for call, tokens in priced)


def report(calls):
    priced = list(zip(calls, metered(calls, prose.count), strict=True))
    groups = {"all": priced}
    for call, tokens in priced:
        groups.setdefault(f"{call.kind}, {call.tier}", []).append((call, tokens))
    columns = ("plain", "read", "written", "out")
    print("A scenario, not a bill.\n")
    print(f"{'':20}calls", *(f"{name:>9}" for name in columns), " dollars")
    for name, group in sorted(groups.items(), key=lambda each: -total(each[1], FIXED_PRICES)):
        sums = (sum(getattr(tokens, column) for _call, tokens in group) for column in columns)
        dollars = total(group, FIXED_PRICES)
        print(f"{name:20}{len(group):5}", *(f"{each:9}" for each in sums), f"{dollars:8.3f}")

    uncached = [(call, tokens.uncached()) for call, tokens in priced]
    all_deep = dict.fromkeys(FIXED_PRICES, FIXED_PRICES["deep"])
    billed = zip(calls, metered(calls, prose.count, every_write=True), strict=True)
    print(f"\nwith unread writes surcharged too ${total(billed, FIXED_PRICES):.3f}")
    print(f"uncached ${total(uncached, FIXED_PRICES):.2f}")
    print(f"uncached, all on the deep tier ${total(uncached, all_deep):.2f}\n")
    print("The default models at the list prices in litellm's bundled table (fast, standard, deep)")
    for provider in PRESETS:
        listed = {tier: gateway.token_prices(name) for tier, name in preset(provider).items()}
        if not all(listed.values()):
            print(f"{provider:10} has a model without a list price")
            continue
        prices = {tier: [each * 1e6 for each in pair] for tier, pair in listed.items()}
        shown = ", ".join("${:g}/${:g}".format(*pair) for pair in prices.values())
        print(f"{provider:10} {shown}: uncached ${total(uncached, prices):.2f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # Each jump of the clock looks like a stalled poll.
    report(asyncio.run(calls_of_the_day(Path(sys.argv[1]) if sys.argv[1:] else None)))
