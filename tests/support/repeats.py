"""Comparing schedules by when they ring, since one series can be spelled in many ways."""

from itertools import islice

from bot.scheduler.schedule import firings_after


def rings(schedule, after, most=40):
    """The next rings after the aware `after`, as wall times of its zone."""
    later = islice(firings_after(schedule, after, after.tzinfo), most)
    return [f"{each.astimezone(after.tzinfo):%Y-%m-%d %H:%M}" for each in later]
