"""Calendar files as they are really saved, times as they are said, and where a password goes."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web

from bot.calendar import agenda, sources, times
from config.errors import Problem
from config.settings import Settings
from tests.support.caldav import vcalendar, vevent
from tests.support.standin import StandIn

NOW = datetime(2026, 10, 23, 12, tzinfo=ZoneInfo("Europe/Berlin"))
WEEKLY = vcalendar(vevent("Café", "20260105T0900", "20260105T1000", "RRULE:FREQ=WEEKLY;BYDAY=MO"))
OWN_ZONE = (
    "BEGIN:VTIMEZONE\r\nTZID:Head office\r\nBEGIN:STANDARD\r\nDTSTART:16010101T000000\r\n"
    "TZOFFSETFROM:+0500\r\nTZOFFSETTO:+0500\r\nEND:STANDARD\r\nEND:VTIMEZONE\r\n"
)


async def read(home, **values):
    values = {f"IVY_{name.upper()}": value for name, value in values.items()}
    settings = Settings.of(values | {"IVY_TIMEZONE": "Europe/Berlin"})
    async with sources.connected(settings, home) as calendars:
        found = await agenda.read(calendars, times.span("monday", "", NOW))
    return [f"{event.start:%H:%M} {event.title.lower()}" for event in found.events], found.gaps


async def read_file(home, content):
    (home.path / "a.ics").write_bytes(content)
    return await read(home, ics_urls="a.ics")


@pytest.mark.parametrize(
    "content",
    [
        WEEKLY.replace("\r\n", "\n").encode(),
        WEEKLY.replace("\r\n", "\r").strip().encode(),
        WEEKLY.encode("utf-8-sig"),
        WEEKLY.encode("utf-16"),
        WEEKLY.lower().replace("t0", "T0").replace("t1", "T1").replace("0z", "0Z").encode(),
        WEEKLY.lower().encode(),
        WEEKLY.encode().replace(b"\xc3", b"\xc3\r\n "),
        WEEKLY.replace("Europe/Berlin", "W. Europe Standard Time").encode(),
    ],
    ids=["lf", "cr", "bom", "utf-16", "names", "lower", "fold-in-accent", "outlook-zone"],
)
async def test_a_file_reads_the_same_however_it_was_saved(home, content):
    assert await read_file(home, content) == (["09:00 café"], [])


async def test_a_zone_that_the_file_defines_is_used(home):
    event = vevent("A", "20261026T0900", "20261026T1000").replace("Europe/Berlin", "Head office")
    assert await read_file(home, vcalendar(OWN_ZONE, event).encode()) == (["05:00 a"], [])


@pytest.mark.parametrize(
    "damage",
    [("Europe/Berlin", "Nowhere"), ("T0900", "T9900"), ("END:V", "RRULE:FREQ=SECONDLY\r\nEND:V")],
)
async def test_a_damaged_event_is_counted_and_hides_no_other(home, damage):
    good, bad = (vevent(title, "20261026T0900", "20261026T1000") for title in "AB")
    events, [gap] = await read_file(home, vcalendar(good, bad.replace(*damage)).encode())
    assert events == ["09:00 a"]
    assert "left out: 1" in gap


@pytest.mark.parametrize(
    "content", [b"", b"<html>", WEEKLY[:-40].encode(), WEEKLY.encode("cp1252")]
)
async def test_what_is_no_calendar_is_not_an_empty_one(home, content):
    _events, [gap] = await read_file(home, content)
    assert "could not be read" in gap


class Forwarder(StandIn):
    def __init__(self, target=""):
        self.target, self.requests = target, 0

    def _routes(self):
        return [web.route("*", "/{path:.*}", self._forward)]

    async def _forward(self, request):
        self.requests += 1
        return web.Response(status=302, headers={"Location": self.target})


async def test_neither_password_nor_feed_follows_a_redirect_to_another_server(home):
    async with Forwarder() as other, Forwarder(other.origin) as server:
        _events, gaps = await read(home, caldav_url=server.origin, ics_urls=server.origin)
    assert "another site" in gaps[0]
    assert (len(gaps), other.requests) == (2, 0)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("", "", "23 00:00 to 24 00:00"),
        ("today", "tomorrow", "23 00:00 to 25 00:00"),
        ("gestern", "", "22 00:00 to 23 00:00"),
        ("monday", "friday", "26 00:00 to 31 00:00"),
        ("next week", "", "26 00:00 to 02 00:00"),
        ("morgen 14 Uhr", "16:00", "24 14:00 to 24 16:00"),
        ("today 9:00", "in 2 hours", "23 09:00 to 23 14:00"),
        ("in 3 days", "", "26 00:00 to 27 00:00"),
        ("2026-10-01T08:00:00Z", "2026-10-02", "01 10:00 to 03 00:00"),
    ],
)
def test_code_does_the_date_arithmetic(start, end, expected):
    assert " to ".join(f"{each:%d %H:%M}" for each in times.span(start, end, NOW)) == expected


@pytest.mark.parametrize("start", ["soonish", "2026-02-30", "every monday", "9999-12-31"])
def test_an_unclear_time_is_refused(start):
    with pytest.raises(Problem):
        times.span(start, "", NOW)
