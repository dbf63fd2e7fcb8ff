"""Model-labelled reminders as typed on a phone, many with innocent numbers and names."""

import re
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from bot.scheduler.schedule import Once, firings_after
from bot.scheduler.times.phrases import parse_reminder
from tests.support.process import TESTS

BERLIN = ZoneInfo("Europe/Berlin")
TABLE = TESTS / "inputs/times/typed.tsv"
ROWS = [line.split("\t") for line in TABLE.read_text("utf-8").splitlines()[1:]]


@pytest.mark.parametrize(("said", "marked", "rings"), ROWS, ids=[row[1] for row in ROWS])
def test_the_time_is_read_and_the_rest_is_the_subject(said, marked, rings):
    now, expected = datetime.fromisoformat(said).replace(tzinfo=BERLIN), rings.split(", ")
    schedule, subject = parse_reminder(re.sub(r"[][]", "", marked), now)

    is_single = isinstance(schedule, Once)
    found = [schedule.at] if is_single else islice(firings_after(schedule, now, BERLIN), 8)
    shown = [f"{ring.astimezone(BERLIN):%m-%d %H:%M}" for ring in found]
    assert ([*shown, "end"][: len(expected)], is_single) == (expected, len(expected) == 1)
    assert subject.split() == re.sub(r"\[.*?]", "", marked).split()
