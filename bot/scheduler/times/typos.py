"""Recognises misspelled and run-together time words.

A day's name counts wherever it stands. Other words are too like ordinary ones, so they count only
beside what they need: a part of the day after a day, a unit after a number.
"""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache

from bot.scheduler.times import words

_DAYS = frozenset([*words.WEEKDAYS, "today", "tomorrow", "overmorrow", "today evening"])
_UNITS = frozenset([*words.SECONDS_IN, *words.DAYS_IN, *words.MONTHS_IN])
_PARTS_OF_DAYS = frozenset([*words.DAYPARTS, "mornings", "afternoons", "evenings"])
_MONTHS = frozenset(words.MONTHS)
_LEADS = frozenset(["every", "next"])
_LED = _DAYS | _UNITS | _PARTS_OF_DAYS | {*words.SHORT_WEEKDAYS, "weekday", "weekend", "other"}
_LONG = 6


def corrected(word: str, earlier: Sequence[str], after: str) -> str:
    """Return the tokens that `word` was meant to be, or "". It follows the tokens `earlier`."""
    known, before = words.vocabulary(), earlier[-1]
    counted = earlier[0] if before[-1:].isdigit() else ""
    expected = [_DAYS]
    if before in _DAYS | {"this", "every"}:
        expected.append(_PARTS_OF_DAYS)
    if counted in ("in", "every", "all") or before == "next":
        expected.append(_UNITS)
    if (before[:1].isdigit() and counted != "at") or after[:1].isdigit():
        expected.append(_MONTHS)
    names = [name for tokens in expected for name in _spellings(tokens)]
    # A name's start is often a word of its own: "Frida", "Dienst", "even".
    names = [name for name in names if len(name) > 4 and not name.startswith(word)]
    names = [name for name in names if len(name) >= _LONG or known[name] not in _MONTHS]
    if known.get(after) in _LED - _DAYS | {*words.WEEKDAYS} and before not in ("the", "a", "my"):
        names += _spellings(_LEADS)
    return known.get(_closest(word, names), "")


@cache
def _spellings(tokens: frozenset[str]) -> list[str]:
    return [name for name, it in words.vocabulary().items() if it in tokens and name.isalpha()]


def _closest(word: str, names: Iterable[str]) -> str:
    """Return the name with letters left out, doubled or swapped or, if it is long, one wrong."""
    names = [name for name in names if name[0] == word[:1] and not word.startswith(name)]
    for name in names:
        if len(name) == len(word) and sorted(name) == sorted(word) and _differences(name, word) < 3:
            return name
        if len(name) == len(word) >= _LONG and _differences(name, word) == 1:
            return name
    near = (name for name in names if abs(len(name) - len(word)) <= 1 + (len(name) > 7))
    same_letters = [name for name in near if set(word) <= set(name)]
    return "".join(get_close_matches(word, same_letters, 1, 0.82))


def _differences(one: str, other: str) -> int:
    return sum(map(str.__ne__, one, other))


def parted(word: str) -> str:
    """Return the tokens of "nextfriday"."""
    known = words.vocabulary()
    for lead in _spellings(_LEADS):
        if word.startswith(lead) and (rest := known.get(word.removeprefix(lead))) in _LED:
            return f"{known[lead]} {rest}"
    return ""
