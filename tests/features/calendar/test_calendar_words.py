"""New events and listings in the owner's words. It is Friday, 23 October 2026 at noon in Berlin."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.features.calendar import repeats, times
from bot.readers.calendar.events import Event
from bot.scheduler import rrules
from config.errors import UserError
from tests.support.agenda import Owner
from tests.support.caldav import Radicale

NOW = datetime(2026, 10, 23, 12, tzinfo=ZoneInfo("Europe/Berlin"))


async def test_a_series_in_words_is_stored_worded_and_listed(ivy, model):
    owner = Owner(ivy, model)
    async with Radicale() as server:
        await ivy.configure(**server.settings)
        repeat = "every other Tuesday until 20 November"
        added = await owner.asks(
            "create_event", title="Sync", start="9am Pacific time", repeat=repeat
        )
        await owner.asks("create_event", title="Hike", start="sunday 10:00")

        assert "Repeats: every 2 weeks on Tuesday, until Fri 20 Nov 2026" in added.text
        assert await owner.agenda("this weekend", "") == ["Sun 2026-10-25 10:00-11:00 Hike"]
        assert await owner.agenda("next week", "2026-12-31") == [
            "Tue 2026-10-27 17:00-18:00 Sync",  # America's clocks go back a week later.
            "Tue 2026-11-10 18:00-19:00 Sync",
        ]


@pytest.mark.parametrize(
    "zone", ["Pacific Standard Time", "(UTC-08:00) Pacific Time (US & Canada)", "Pacific time"]
)
def test_a_zone_is_taken_as_outlook_and_people_name_it(zone):
    when = times.of_new_event("2027-02-10T08:00", "", "", zone, NOW)
    assert f"{when.span.start.astimezone(NOW.tzinfo):%d %H:%M}" == "10 17:00"


@pytest.mark.parametrize(
    ("zone", "key"),
    [("EST", "America/New_York"), ("Central Standard Time (Mexico)", "America/Mexico_City")],
)
def test_a_zone_changes_its_clocks_as_its_speaker_expects(zone, key):
    assert times.of_new_event("2027-07-01T08:00", "", "", zone, NOW).zone.key == key


@pytest.mark.parametrize(
    ("start", "repeat", "first", "rule"),
    [
        ("monday 9:00", "weekly", "10-26 09:00", "FREQ=WEEKLY;BYDAY=MO"),
        ("today", "every Tuesday at 3pm", "10-27 15:00", "FREQ=WEEKLY;BYDAY=TU"),
        ("today", "last Friday of the month", "10-30 00:00", "FREQ=MONTHLY;BYDAY=-1FR"),
        ("morgen 8 Uhr", "alle 3 Tage, fünfmal", "10-24 08:00", "FREQ=DAILY;INTERVAL=3;COUNT=5"),
        ("2026-10-31", "FREQ=MONTHLY", "10-31 00:00", "FREQ=MONTHLY;BYMONTHDAY=-1"),
        ("2026-10-30", "monthly", "10-30 00:00", "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1"),
        ("2028-02-29", "FREQ=YEARLY", "02-29 00:00", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=-1"),
    ],
)
def test_a_repeat_begins_with_its_first_occurrence(start, repeat, first, rule):
    when = times.of_new_event(start, "", repeat, "", NOW)
    assert (f"{when.span.start:%m-%d %H:%M}", when.all_day) == (first, first.endswith("00:00"))
    assert rrules.split(when.rule) == rrules.split(rule)


@pytest.mark.parametrize(
    "repeat", ["now and then", "every 5 minutes", "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"]
)
def test_an_unfit_repeat_is_refused(repeat):
    with pytest.raises(UserError):
        times.of_new_event("monday 9:00", "", repeat, "", NOW)


def test_a_series_on_the_30th_can_move_to_another_day():
    rule = times.of_new_event("2026-10-30", "", "monthly", "", NOW).rule
    assert repeats.moved(rule, NOW.replace(day=30), NOW.replace(day=28)).endswith("BYMONTHDAY=28")


@pytest.mark.parametrize(
    ("start", "end", "right"),
    [
        ("an hour later", "", "03 20:00 03 21:30"),
        ("zwei Tage früher", "", "01 19:00 01 20:30"),
        ("", "30 minutes later", "03 19:00 03 21:00"),
        ("at 8", "", "03 20:00 03 21:30"),
        ("8:00", "", "03 08:00 03 09:30"),
        ("", "at 9", "03 19:00 03 21:00"),
        ("22:00", "01:00", "03 22:00 04 01:00"),
    ],
)
def test_a_move_is_read_from_where_the_event_is(start, end, right):
    begins = NOW.replace(month=11, day=3, hour=19)
    dinner = Event("caldav", "a", begins, begins.replace(hour=20, minute=30))
    span, _all_day = times.of_event(start, end, NOW, dinner)
    assert f"{span.start:%d %H:%M} {span.end:%d %H:%M}" == right


def test_a_repeat_does_not_overrule_the_time_of_the_start():
    with pytest.raises(UserError, match="different times"):
        times.of_new_event("2026-11-03T19:00", "", "every Tuesday at 7", "", NOW)


def test_an_end_in_utc_adds_no_day():
    rule = "FREQ=DAILY;UNTIL=20261216T045959Z"
    assert times.of_new_event("2026-11-03T18:00", "", rule, "America/New_York", NOW).rule == rule


def test_a_name_of_many_zones_is_the_owners_if_it_fits():
    assert times.of_new_event("tomorrow 15:00 CET", "", "", "", NOW).zone.key == "Europe/Berlin"
