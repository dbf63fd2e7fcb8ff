"""When something is due: once, or by recurrence rules that are read on a wall clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

from bot.scheduler import rrules
from bot.scheduler.rrules import HORIZON, Rule
from config.errors import UserError
from config.i18n import _, number
from guard.text import literal

MIN_GAP_MINUTES = 5
LONG_AGO = datetime(2001, 1, 1)  # noqa: DTZ001
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)
_MOST_IN_A_DAY = 24 * 60 // MIN_GAP_MINUTES
_STAMP = "%Y%m%dT%H%M%S"


@dataclass(frozen=True)
class Once:
    at: datetime  # Aware, in the owner's zone.


@dataclass(frozen=True)
class Recurring:
    rule: str
    """iCalendar lines: a DTSTART, and one RRULE or more. Without a TZID it follows the owner."""

    @cached_property
    def start(self) -> datetime:
        return datetime.fromisoformat(self.rule.split()[0].rpartition(":")[2])

    @cached_property
    def zone(self) -> ZoneInfo | None:
        name = self.rule.partition(":")[0].partition("TZID=")[2]
        return ZoneInfo(name) if name else None

    @property
    def rrules(self) -> tuple[Rule, ...]:
        return _rules(self)

    @property
    def has_end(self) -> bool:
        return any(rule.parts.keys() & {"COUNT", "UNTIL"} for rule in self.rrules)

    @property
    def goes_round_the_clock(self) -> bool:
        """True for "every 2 hours", where no time of day matters more than another."""
        hours = self.rrules[0].numbers("BYHOUR")
        return not hours or (len(hours) > 1 and hours == [*range(0, 24, hours[1])])


Schedule = Once | Recurring


class ScheduleError(UserError):
    """Its text is for the owner: the cause and the fix, in their language."""


def wall_time(naive: datetime, zone: tzinfo) -> datetime:
    """Place a naive time in `zone`: the first of two, or the minute after a skipped hour."""
    local = naive.replace(tzinfo=zone, fold=0)
    while on_the_wall(local, zone) != local.replace(tzinfo=None):
        local = local.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return local


def on_the_wall(moment: datetime, zone: tzinfo) -> datetime:
    """Return the naive time that a clock in `zone` shows at `moment`."""
    return moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None)


def repeating(start: datetime, rrule: str, zone: ZoneInfo | None = None) -> Recurring:
    """Return the schedule of an RRULE, or of one a line, from the naive `start` on.

    Raises ScheduleError unless it is valid, occurs, and not too often.
    """
    start = start.replace(second=0, microsecond=0)
    rules = [checked(start, line, zone) for line in rrule.splitlines()]
    found = _written(start, rules, zone)
    if not any(_times(found, start)):
        raise ScheduleError(_("That repeat never occurs. Check its days, its months and its end."))
    if shortest_gap(found) < timedelta(minutes=MIN_GAP_MINUTES):
        raise _too_often()
    return found


def checked(start: datetime, rrule: str, zone: tzinfo | None) -> Rule:
    """Return the rule with its UNTIL as wall time in `zone`. Raises ScheduleError if malformed."""
    if "SECONDLY" in rrule.upper():
        raise _too_often()
    try:
        parts = rrules.parts_of(rrule)
        if "UNTIL" in parts:
            parts["UNTIL"] = f"{max(rrules.until_of(parts['UNTIL'], zone), LONG_AGO):{_STAMP}}"
    except (ValueError, OverflowError):
        raise not_a_rule(rrule) from None
    if not (rule := Rule.of(start, parts)).is_supported:
        raise not_a_rule(rrule)
    if start.year not in rrules.YEARS:
        raise ScheduleError(_("A repeat must begin between 1901 and 2099."))
    if int(parts.get("COUNT", 0)) > rrules.MOST_TIMES:
        text = _("I count {count} times at most. Give a last day instead.")
        raise ScheduleError(text.format(count=number(rrules.MOST_TIMES)))
    return rule


def not_a_rule(text: str) -> ScheduleError:
    advice = _(
        "I cannot use the rule “{rule}”. Say it in words, or write it like "
        "“FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=9”."
    )
    return ScheduleError(advice.format(rule=literal(text[:120])))


def next_after(schedule: Recurring, after: datetime, zone: tzinfo) -> datetime | None:
    """Return the first firing strictly after `after`, in UTC. `zone` is the owner's."""
    return next(firings_after(schedule, after, zone), None)


# dateutil is given naive times only, so that `wall_time` alone decides about clock changes.
def firings_after(schedule: Recurring, after: datetime, zone: tzinfo) -> Iterator[datetime]:
    zone = schedule.zone or zone
    for wall in _times(schedule, on_the_wall(after, zone)):
        if (firing := wall_time(wall, zone).astimezone(UTC)) > after:
            yield (after := firing)


def latest_until(schedule: Recurring, until: datetime, zone: tzinfo) -> datetime | None:
    """Return the last firing at or before `until`, in UTC. `zone` is the owner's."""
    zone = schedule.zone or zone
    # Start ahead: at the second 02:10 of a night, the first 02:30 has already been.
    top = min(on_the_wall(until, zone) + _LONGEST_CLOCK_CHANGE, end_of(schedule) or HORIZON)
    span = timedelta(days=1)
    while top >= schedule.start:  # A rule only runs forwards, so look ever further back.
        for wall in reversed([*takewhile(top.__ge__, _times(schedule, top - span))]):
            if (firing := wall_time(wall, zone).astimezone(UTC)) <= until:
                return firing
        top, span = top - span, span * 2
    return None


def end_of(schedule: Recurring) -> datetime | None:
    """Return the wall time after which it fires no more, or None if it goes on for ever."""
    ends = _ends(schedule)
    return max(filter(None, ends)) if all(ends) else None


def shortest_gap(schedule: Recurring) -> timedelta:
    """Return the least time between two of its first firings, as if it had no end."""
    times = rrules.merged([rule.times(schedule.start) for rule in schedule.rrules])
    gaps = [timedelta.max]
    for earlier, later in islice(pairwise(times), 2 * _MOST_IN_A_DAY):
        gaps.append(later - earlier)
        if later.year > schedule.start.year + 1:
            break
    return min(gaps)


def backdated(schedule: Recurring, now: datetime, zone: tzinfo) -> Recurring:
    """Return the same firings after `now`, from a start long ago where that is possible.

    Such a rule still fires in time if the clock turns out to have been ahead when it was set.
    """
    rule, *others = schedule.rrules
    if others or "COUNT" in rule.parts or (rule.interval > 50 and not rule.step):
        return schedule
    early = _written(rule.period_at(LONG_AGO), [rule], schedule.zone)
    same = next_after(early, now, zone) == next_after(schedule, now, zone)
    return early if same else schedule


def _written(start: datetime, rules: Sequence[Rule], zone: ZoneInfo | None) -> Recurring:
    name = f"DTSTART;TZID={zone.key}" if zone else "DTSTART"
    return Recurring("\n".join([f"{name}:{start:{_STAMP}}", *(f"RRULE:{it}" for it in rules)]))


@lru_cache(maxsize=1024)
def _rules(schedule: Recurring) -> tuple[Rule, ...]:
    """Parse the rules, without any that never occurs, which dateutil would search for ages."""
    start, lines = schedule.start, schedule.rule.split()[1:]
    rules = (Rule.of(start, rrules.parts_of(line)) for line in lines)
    return tuple(half for rule in rules for half in rule.halves() if half.occurs())


@lru_cache(maxsize=1024)
def _ends(schedule: Recurring) -> tuple[datetime | None, ...]:
    return tuple(rule.last() for rule in schedule.rrules)


def _times(schedule: Recurring, since: datetime) -> Iterator[datetime]:
    pairs = zip(schedule.rrules, _ends(schedule), strict=True)
    return rrules.merged(
        [takewhile((end or HORIZON).__ge__, rule.times(since)) for rule, end in pairs]
    )


def _too_often() -> ScheduleError:
    text = _("That repeats too often. Leave at least {minutes} minutes in between.")
    return ScheduleError(text.format(minutes=MIN_GAP_MINUTES))
