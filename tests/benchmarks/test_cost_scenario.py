"""The rule by which the day of 400 calls is priced."""

import pytest

from benchmarks.cost.pricing import FIXED_PRICES, Call, Tokens, metered


def call(second, *parts, tier="fast"):
    """A part is (letter, tokens), and marked for the cache if a third item follows."""
    blocks = [
        {"text": letter * tokens} | ({"cache_control": {}} if mark else {})
        for letter, tokens, *mark in parts
    ]
    request = {"messages": [{"role": "user", "content": blocks}]}
    return Call("chat", tier, second, request, [{"text": "Z" * 7}])


def meter(*calls, every_write=True):
    return list(metered(calls, lambda text: sum(map(str.isupper, text)), every_write=every_write))


LONG, TAIL = ("A", 1024, "marked"), ("B", 10)
WRITTEN, READ = Tokens(10, 0, 1024, 7), Tokens(10, 1024, 0, 7)


def test_a_prefix_is_read_within_five_minutes_of_its_last_use():
    calls = (call(second, LONG, TAIL) for second in (0, 299, 598, 898))
    assert meter(*calls) == [WRITTEN, READ, READ, WRITTEN]


@pytest.mark.parametrize(("prefix", "plain"), [(("A", 1023, "marked"), 1033), (("A", 1024), 1034)])
def test_a_short_or_unmarked_prefix_is_never_cached(prefix, plain):
    assert meter(call(0, prefix, TAIL), call(1, prefix, TAIL)) == [Tokens(plain, 0, 0, 7)] * 2


def test_only_the_same_prefix_on_the_same_tier_is_read():
    others = call(1, ("C", 1024, "marked"), TAIL), call(2, LONG, TAIL, tier="deep")
    assert meter(call(0, LONG, TAIL), *others) == [WRITTEN] * 3


def test_a_longer_prefix_reads_the_shorter_and_writes_the_rest():
    _first, longer = meter(call(0, LONG, TAIL), call(1, LONG[:2], ("C", 100, "marked"), TAIL))
    assert longer == Tokens(10, 1024, 100, 7)


def test_a_write_counts_only_as_far_as_it_is_read_again():
    calls = (
        call(second, LONG, ("C", size, "marked")) for second, size in ((0, 9), (1, 10), (400, 10))
    )
    expected = [Tokens(9, 0, 1024, 7), READ, Tokens(1034, 0, 0, 7)]
    assert meter(*calls, every_write=False) == expected


def test_reads_cost_a_tenth_and_writes_a_quarter_more():
    tokens = Tokens(plain=1_000_000, read=2_000_000, written=4_000_000, out=1_000_000)
    dollars = {tier: tokens.dollars(*prices) for tier, prices in FIXED_PRICES.items()}
    assert dollars == pytest.approx({"fast": 11.2, "standard": 33.6, "deep": 56})
    assert tokens.uncached().dollars(*FIXED_PRICES["deep"]) == 60
