"""A new time or end for a series such as "every other Tuesday", which must keep its weeks."""

from contextlib import suppress
from datetime import datetime, time, timedelta

from bot.scheduler.rrules import Rule
from bot.scheduler.schedule import Recurring, ScheduleError, next_after, on_the_wall, repeating
from bot.scheduler.times.phrases import fields_of

_NOT_OF_DAYS = ("BYHOUR", "BYMINUTE", "BYSECOND", "COUNT", "UNTIL")


def in_step(new: Recurring, words: str, stored: str | None, now: datetime) -> Recurring:
    """Return `new` on the days of the `stored` rule, if only its time or its end differs.

    `words` are what `new` was read from: a start that they name holds. `now` is local.
    """
    assert now.tzinfo
    first = new.rrules[0]
    if not stored or first.step or first.interval == 1 or _names_a_start(words):
        return new
    old = Recurring(stored)
    if _days(new) != _days(old) or not next_after(old, now, now.tzinfo):
        return new
    anchor = datetime.combine(old.start, time())
    since = on_the_wall(now, new.zone or now.tzinfo) + timedelta(minutes=1)
    start = min(next(Rule(anchor, rule.parts).times(since), since) for rule in new.rrules)
    return repeating(start, "\n".join(map(str, new.rrules)), new.zone)


def _days(schedule: Recurring) -> set[frozenset[tuple[str, str]]]:
    return {
        frozenset(part for part in rule.parts.items() if part[0] not in _NOT_OF_DAYS)
        for rule in schedule.rrules
    }


def _names_a_start(words: str) -> bool:
    with suppress(ScheduleError):
        return any(name.startswith("start_") for name in fields_of(words))
    return "DTSTART" in words.upper()
