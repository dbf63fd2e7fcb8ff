"""Prices for captured requests in Anthropic's format, with a cache that behaves as theirs does."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import NamedTuple

FIXED_PRICES = {"fast": (1, 5), "standard": (3, 15), "deep": (5, 25)}  # Dollars a million, in, out.
READ, WRITE = 0.1, 1.25
SHORTEST_PREFIX = 1024
LIFETIME = 300  # Seconds since a prefix was last used.
LOOK_BACK = 20  # Blocks before a mark in which an earlier prefix is still found.


@dataclass(frozen=True)
class Call:
    kind: str
    tier: str
    second: float
    request: dict
    answer: list


@dataclass(frozen=True)
class Tokens:
    plain: int
    read: int
    written: int
    out: int

    @property
    def prompt(self):
        return self.plain + self.read + self.written

    def uncached(self):
        return Tokens(self.prompt, 0, 0, self.out)

    def dollars(self, price_in, price_out):
        weighted = self.plain + READ * self.read + WRITE * self.written
        return (weighted * price_in + self.out * price_out) / 1e6


class Prefix(NamedTuple):
    tokens: int
    identity: int
    """Of the tier and every block up to here."""


def metered(calls, count, *, every_write=False):
    """The tokens of each call. A write counts as far as it is read again, or else as plain input.

    With `every_write` it counts regardless, which is how a provider bills.
    """
    count, last_used, writer, repeated, found = cache(count), {}, {}, Counter(), []
    for number, call in enumerate(calls):
        prefixes, marked, in_reach = _prefixes(call, count)
        warm = (each for each in in_reach if call.second - last_used.get(each, -inf) < LIFETIME)
        read, kept = max(warm, default=prefixes[0]), max(marked, default=prefixes[0])
        last_used |= dict.fromkeys((read, *marked), call.second)
        writer |= {each: number for each in marked if each > read}
        if read in writer:
            repeated[writer[read]] = max(repeated[writer[read]], read.tokens)
        found.append((prefixes[-1].tokens, read.tokens, kept.tokens))
    for number, (call, (prompt, read, kept)) in enumerate(zip(calls, found, strict=True)):
        cached = kept if every_write else max(read, repeated[number])
        out = sum(count(as_text(block)) for block in call.answer)
        yield Tokens(prompt - cached, read, cached - read, out)


def _prefixes(call, count):
    """All of them, those marked for the cache, and those that a mark may find there."""
    prefixes, marked, in_reach = [Prefix(0, hash(call.tier))], [], []
    for role, block in blocks(call.request):
        text, before = as_text(block), prefixes[-1]
        prefixes.append(Prefix(before.tokens + count(text), hash((before, role, text))))
        if "cache_control" in block and prefixes[-1].tokens >= SHORTEST_PREFIX:
            marked.append(prefixes[-1])
            in_reach += prefixes[-LOOK_BACK:]
    return prefixes, marked, in_reach


def blocks(request):
    """Each with its role, in the order in which they are cached."""
    parts = [(name, request.get(name, [])) for name in ("tools", "system")]
    parts += [(message["role"], message["content"]) for message in request["messages"]]
    for role, content in parts:
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            yield role, block


def as_text(block):
    unmarked = {name: value for name, value in block.items() if name != "cache_control"}
    return json.dumps(unmarked, ensure_ascii=False, sort_keys=True)
