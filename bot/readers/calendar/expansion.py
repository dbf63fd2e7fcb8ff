"""The times that a recurrence rule from outside gives, within limits on the work it may cause."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Self

from dateutil.rrule import rrulestr

from bot.readers.calendar.events import DAY, local
from bot.scheduler import rrules
from config.errors import UserError

MOST_IN_A_DAY = 50
_MOST_STEPS = 200_000
_LONGEST_SEARCH = 15_000  # In days. The 29th of February can avoid a weekday for 40 years.
_DAYS_IN = {"YEARLY": 366, "MONTHLY": 31, "WEEKLY": 7}
_SECOND = timedelta(seconds=1)


class Unbounded(UserError):
    def __init__(self) -> None:
        super().__init__("This series repeats too often, or never.")


class _Interval(int):
    """An INTERVAL that reports each step that is taken with it.

    dateutil looks for a rule's next time until the year 9999, and has no other way to be stopped.
    """

    on_step: Callable[[], None]

    def reporting(self, on_step: Callable[[], None]) -> Self:
        self.on_step = on_step
        return self

    def __radd__(self, other: int) -> int:
        self.on_step()
        return other + int(self)

    def __mul__(self, other: int) -> int:
        self.on_step()
        return int(self) * other


def slots(rule: str, first: datetime) -> Iterator[datetime]:
    """Yield a rule's times from `first` on, whatever its UNTIL. All are naive.

    Raises Unbounded if they come too thick or not at all, and ValueError if it is no rule.
    """
    parts = rrules.split(rule)
    passes = parts.get("BYSETPOS", "").count(",") + 1
    steps = searched = 0

    def step() -> None:
        nonlocal steps, searched
        steps += passes
        searched += _DAYS_IN.get(parts["FREQ"], 1)
        if steps > _MOST_STEPS or searched > _LONGEST_SEARCH:
            raise Unbounded

    idle = {name: "" for name, value in parts.items() if _means_nothing(name, value)}
    interval = _Interval(max(1, int(parts.get("INTERVAL") or 1))).reporting(step)
    try:
        parsed = rrulestr(rrules.amended(rule, UNTIL="", **idle), dtstart=first)
    except TypeError:
        raise ValueError("The rule has no FREQ.") from None
    recent: deque[datetime] = deque(maxlen=MOST_IN_A_DAY)
    for slot in parsed.replace(interval=interval):
        steps, searched = steps + 1, 0
        if len(recent) == MOST_IN_A_DAY and slot - recent[0] < DAY:
            raise Unbounded
        recent.append(slot)
        yield slot
    if not recent:
        raise Unbounded


def until(rule: str, start: date, zone: tzinfo) -> datetime:
    """Return the latest time that a rule allows, on the clock of `start` or else of `zone`.

    Programs also end a timed series in local time or on a date, and an all-day one at a time.
    """
    text = rrules.split(rule).get("UNTIL", "")
    if not text or text.startswith("9999"):
        return datetime.combine(date.max - DAY, time())
    if "T" not in text:
        return datetime.combine(date.fromisoformat(text.removesuffix("Z")), time.max)
    last = datetime.fromisoformat(text)
    if isinstance(start, datetime):
        return local(last, start.tzinfo or zone).replace(tzinfo=None)
    is_end_of_day = last.tzinfo and last.second == 59
    day = day_of(last + _SECOND) - DAY if is_end_of_day else day_of(last)
    return datetime.combine(day, time.max)


def day_of(when: date) -> date:
    """Return the day that a time of an all-day event stands for. Midnight may be given in UTC."""
    if not isinstance(when, datetime):
        return when
    is_eve = when.tzinfo is UTC and when.time() > time(12)
    return when.date() + DAY if is_eve else when.date()


def _means_nothing(name: str, value: str) -> bool:
    is_endless = name == "COUNT" and value.startswith(("-", "0"))
    return is_endless or name.startswith("X-") or (name, value) == ("RSCALE", "GREGORIAN")
