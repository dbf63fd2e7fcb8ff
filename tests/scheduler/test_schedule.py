from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.scheduler.notation import from_cron
from bot.scheduler.schedule import (
    Recurring,
    latest_until,
    next_after,
    wall_time,
)
from tests.support.seeded import seeded

BERLIN = ZoneInfo("Europe/Berlin")
MINUTE = timedelta(minutes=1)
at = datetime.fromisoformat
clock_changes = st.sampled_from(
    [
        ("Europe/Berlin", "2026-10-25T01:00Z"),
        ("Europe/Berlin", "2027-03-28T01:00Z"),
        ("Australia/Lord_Howe", "2026-10-03T15:30Z"),  # By half an hour.
        ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
        ("America/Santiago", "2026-09-06T04:00Z"),  # At midnight.
        ("America/Santiago", "2027-04-04T03:00Z"),
        ("Antarctica/Troll", "2026-10-25T01:00Z"),  # By two hours.
        ("Antarctica/Troll", "2027-03-28T01:00Z"),
    ]
)


def test_a_time_that_occurs_twice_is_the_first():
    assert wall_time(at("2026-10-25T02:30"), BERLIN).isoformat() == "2026-10-25T02:30:00+02:00"


def test_a_time_that_never_occurs_moves_to_the_end_of_the_gap():
    assert wall_time(at("2027-03-28T02:30"), BERLIN).isoformat() == "2027-03-28T03:00:00+02:00"


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 9 * * 1-5", "2026-10-23T09:00+02:00", "2026-10-26T08:00:00+00:00"),
        ("30 2 * * *", "2026-10-25T02:10+02:00", "2026-10-25T00:30:00+00:00"),
        ("30 2 * * *", "2026-10-25T02:10+01:00", "2026-10-26T01:30:00+00:00"),
        ("30 2 * * *", "2027-03-28T01:59+01:00", "2027-03-28T01:00:00+00:00"),
        ("30 2 * * *", "2027-03-28T03:00+02:00", "2027-03-29T00:30:00+00:00"),
    ],
)
def test_the_next_firing_keeps_the_wall_time_across_clock_changes(cron, after, expected):
    assert next_after(from_cron(cron), at(after), BERLIN).isoformat() == expected


@pytest.mark.parametrize(
    ("cron", "until", "expected"),
    [
        ("0 9 * * *", "2026-10-23T09:00+02:00", "2026-10-23T07:00:00+00:00"),
        ("30 2 * * *", "2026-10-25T02:10+01:00", "2026-10-25T00:30:00+00:00"),
        ("30 2 * * *", "2027-03-28T03:00+02:00", "2027-03-28T01:00:00+00:00"),
        ("*/5 * * * *", "2046-01-01T12:04+01:00", "2046-01-01T11:00:00+00:00"),
    ],
)
def test_the_latest_firing_is_at_or_before_the_moment(cron, until, expected):
    assert latest_until(from_cron(cron), at(until), BERLIN).isoformat() == expected


def test_a_recurring_time_follows_the_owner_to_a_new_zone():
    firing = next_after(
        from_cron("0 9 * * *"), at("2026-10-23T10:00Z"), ZoneInfo("America/New_York")
    )
    assert firing == at("2026-10-23T13:00Z")


@seeded(200)
@given(
    change=clock_changes,
    hour=st.integers(0, 3),
    minute=st.integers(0, 59),
    offset=st.integers(-150, 150),
)
def test_a_daily_time_fires_once_a_day_around_a_clock_change(change, hour, minute, offset):
    zone, rule = ZoneInfo(change[0]), from_cron(f"{minute} {hour} * * *")
    now = at(change[1]) + timedelta(minutes=offset)

    last, coming = latest_until(rule, now, zone), next_after(rule, now, zone)

    assert last <= now < coming
    assert coming.tzinfo is UTC
    assert next_after(rule, last, zone) == coming
    assert coming.astimezone(zone).date() - last.astimezone(zone).date() == timedelta(days=1)


@seeded(40)
@given(
    change=clock_changes,
    minutes=st.sets(st.sampled_from([0, 1, 15, 30, 45, 59]), min_size=1),
    hours=st.sets(st.sampled_from([23, 0, 1, 2, 3]), min_size=1),
    seconds=st.sampled_from([0, 30]),
)
def test_firings_are_those_of_someone_watching_the_wall_clock(change, minutes, hours, seconds):
    """They ring once the hands have reached a set time that they had not reached before."""
    zone, start = ZoneInfo(change[0]), at(change[1]) - timedelta(hours=5)
    times = f"BYHOUR={','.join(map(str, hours))};BYMINUTE={','.join(map(str, minutes))}"
    rule = Recurring(f"DTSTART:20260101T000000\nRRULE:FREQ=DAILY;{times}")
    reached, rung = start.astimezone(zone).replace(tzinfo=None), []
    for now in (start + MINUTE * passed for passed in range(600)):
        while reached < now.astimezone(zone).replace(tzinfo=None):
            reached += MINUTE
            if reached.hour in hours and reached.minute in minutes and now not in rung:
                rung.append(now)

    assert rung
    assert next_after(rule, start, zone) == rung[0]
    for earlier, later in pairwise(rung):
        for now in (earlier, earlier + (later - earlier) / 2, later - MINUTE):
            now += timedelta(seconds=seconds if now + MINUTE <= later else 0)
            assert (latest_until(rule, now, zone), next_after(rule, now, zone)) == (earlier, later)
