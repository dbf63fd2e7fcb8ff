"""Which moves of an event are small enough to make after reading outside text."""

from collections.abc import Iterator
from datetime import timedelta

from bot.agent import earlier_changes
from bot.agent.tool import Call
from bot.calendar.events import TEXTS, Editable, Event
from bot.calendar.plans import Plan
from guard.writes.calendar import ChangeOwnEvent, Wish

_MOST_IN_A_RUN = 3
_FURTHEST = timedelta(days=7)
_ADDED_UP_FOR = timedelta(days=30)
_DAYTIME = range(6, 22)


def is_small(call: Call, source: Editable, plan: Plan) -> bool:
    """True if the plan only moves one event, which stays near and as easy to notice."""
    wish, old, new = plan.wish, plan.old, plan.new
    if not old or wish.cancel or wish.series:
        return False
    if any(getattr(old, name) != getattr(new, name) for name in TEXTS):
        return False
    noticeable_until = new.end if new.all_day else new.start
    if new.start != old.start and noticeable_until < call.run.core.clock.now():
        return False
    return (
        _has_round_times(old, new)
        and len(earlier_changes.in_this_run(call, ChangeOwnEvent)) < _MOST_IN_A_RUN
        and all(_is_near(before, new) for before in _recent_states(call, source, wish, old))
    )


def _recent_states(call: Call, source: Editable, wish: Wish, event: Event) -> Iterator[Event]:
    """Yield the event as it is and as it was, back to its last large move, which was wanted."""
    yield event
    start = call.run.core.clock.now() - _ADDED_UP_FOR
    for undo in earlier_changes.since(call, ChangeOwnEvent, start):
        if undo.restore and (undo.wish.ref, undo.wish.occurrence) == (wish.ref, wish.occurrence):
            before = source.picked(undo.restore, wish)
            if not (before and _is_near(before, event)):
                return
            yield (event := before)


def _is_near(old: Event, new: Event) -> bool:
    was, lasts = old.end - old.start, new.end - new.start
    return (
        old.all_day == new.all_day
        and abs(new.start.date() - old.start.date()) <= _FURTHEST
        and was / 2 <= lasts <= was * 2
        and (new.start.hour in _DAYTIME or old.start.hour not in _DAYTIME)
    )


def _has_round_times(old: Event, new: Event) -> bool:
    """Minutes and seconds could spell out a code to whoever shares the calendar."""
    return all(
        not (at.minute % 15 or at.second or at.microsecond)
        or not (at - was) % timedelta(minutes=15)
        for was, at in ((old.start, new.start), (old.end, new.end))
    )
