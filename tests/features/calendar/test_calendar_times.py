from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.features.calendar import times
from config.errors import UserError

THURSDAY = datetime(2026, 10, 22, 14, 0, tzinfo=ZoneInfo("Europe/Berlin"))


def shown(span):
    return " to ".join(f"{each.astimezone(THURSDAY.tzinfo):%d %b %H:%M}" for each in span)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("this weekend", "", "24 Oct 00:00 to 26 Oct 00:00"),
        ("nächstes Wochenende", "", "31 Oct 00:00 to 02 Nov 00:00"),
        ("last week", "", "12 Oct 00:00 to 19 Oct 00:00"),
        ("next month", "", "01 Nov 00:00 to 01 Dec 00:00"),
        ("September", "", "01 Sep 00:00 to 01 Oct 00:00"),
        ("today", "November", "22 Oct 00:00 to 01 Dec 00:00"),
        ("last monday", "yesterday", "19 Oct 00:00 to 22 Oct 00:00"),
        ("next friday", "", "23 Oct 00:00 to 24 Oct 00:00"),
        ("tomorrow morning", "", "23 Oct 05:00 to 23 Oct 12:00"),
    ],
)
def test_a_listing_covers_the_days_that_are_named(start, end, expected):
    assert shown(times.span(start, end, THURSDAY)) == expected


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("tomorrow 3pm Pacific time", "4:30pm", "24 Oct 00:00 to 24 Oct 01:30"),
        ("Friday the 30th at 4", "", "30 Oct 16:00 to 30 Oct 17:00"),
        ("today at 7", "", "22 Oct 19:00 to 22 Oct 20:00"),
        ("today 9am", "", "22 Oct 09:00 to 22 Oct 10:00"),
        ("this weekend", "", "24 Oct 00:00 to 26 Oct 00:00"),
    ],
)
def test_an_event_is_timed_by_the_same_words_as_a_reminder(start, end, expected):
    assert shown(times.of_event(start, end, THURSDAY)[0]) == expected


@pytest.mark.parametrize(
    ("start", "advice"),
    [
        ("01/02", "may be 2027-02-01"),
        ("tomorrow 3pm CST", "Asia/Shanghai"),
        ("daily", "Give"),
        ("monday 9", "Give"),
    ],
)
def test_an_unclear_event_time_says_what_to_give(start, advice):
    with pytest.raises(UserError, match=advice):
        times.of_event(start, "", THURSDAY)
