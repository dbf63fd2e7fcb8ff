"""A week's agenda from 10,000 events: `.venv/bin/python -m benchmarks.events`."""

import asyncio
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from bot.calendar import agenda, listing, sources, times
from config.home import Home
from config.settings import Settings
from tests.support.caldav import Radicale, vcalendar, vevent

EVENTS = 10_000
ROUNDS = 4


def events():
    """Five a day for five and a half years. One in fifty repeats, most of those without end."""
    rules = "FREQ=YEARLY", "FREQ=MONTHLY", "FREQ=WEEKLY;COUNT=20", "FREQ=WEEKLY;INTERVAL=2"
    for number in range(EVENTS):
        start = datetime.fromisoformat("2022-01-01T08:00")
        start += timedelta(days=number // 5, hours=number % 5 * 2)
        span = (f"{each:%Y%m%dT%H%M}" for each in (start, start + timedelta(hours=1)))
        rule = [] if number % 50 else [f"RRULE:{rules[number // 50 % len(rules)]}"]
        yield vevent(f"Event {number}", *span, f"DESCRIPTION:{'Some notes. ' * 15}", *rule)


async def measure(label, home, values):
    values = {f"IVY_{name.upper()}": value for name, value in values.items()}
    settings = Settings.of(values | {"IVY_TIMEZONE": "Europe/Berlin"})
    span = times.span("2026-10-26", "2026-11-01", datetime.now(settings.timezone))
    seconds = []
    for _round in range(ROUNDS):
        began = time.perf_counter()
        async with sources.connected(settings, home) as calendars:
            found = await agenda.read(calendars, span)
        listing.events(found, span)
        seconds.append(f"{time.perf_counter() - began:.2f}" + " (failed)" * bool(found.gaps))
    print(f"{label}: {len(found.events)} events; cold {seconds[0]} s, then", *seconds[1:])


async def main(home):
    home.write("large.ics", vcalendar(*events()))
    await measure("ICS file", home, {"ics_urls": "large.ics"})
    async with Radicale() as server:
        for number, event in enumerate(events()):
            (server.path() / f"{number}.ics").write_text(vcalendar(event), newline="")
        began = time.perf_counter()
        await server.index()
        print(f"Radicale's own first indexing: {time.perf_counter() - began:.0f} s")
        await measure("Radicale", home, server.settings)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Home(Path(folder))))
