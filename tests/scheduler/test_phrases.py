import re
from contextlib import suppress
from datetime import datetime
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest

from bot.scheduler.notation import from_cron
from bot.scheduler.schedule import Recurring, ScheduleError, firings_after
from bot.scheduler.times.phrases import (
    Unclear,
    parse_move,
    parse_reminder,
    parse_repeat,
    parse_schedule,
)
from tests.support.process import TESTS
from tests.support.repeats import rings

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2026, 10, 21, 14, 0, tzinfo=BERLIN)
TABLE = TESTS / "inputs/times/phrases.tsv"
FIRST_RINGS = {
    "mow the lawn every two weekends": "01-09 09:00, 01-10 09:00, 01-23 09:00",
    "every month on the 30th pay Jo": "02-28 09:00, 03-30 09:00, 04-30 09:00",
    "jeden Monat am 29. Rate zahlen": "02-28 09:00, 03-29 09:00, 04-29 09:00",
    "every other Friday recycling": "01-08 09:00, 01-22 09:00, 02-05 09:00",
}


def first_rings(schedule, now):
    first = islice(firings_after(schedule, now, BERLIN), 3)
    return ", ".join(f"{ring.astimezone(BERLIN):%m-%d %H:%M}" for ring in first)


def shown(schedule):
    return AsCron(schedule) if isinstance(schedule, Recurring) else f"{schedule.at:%Y-%m-%d %H:%M}"


class AsCron(list):
    def __init__(self, schedule):
        super().__init__(rings(schedule, WEDNESDAY))

    def __eq__(self, cron):
        return [*self] == rings(from_cron(cron), WEDNESDAY)

    __hash__ = None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in 1h30", "2026-10-21 15:30"),
        ("in 1h30m", "2026-10-21 15:30"),
        ("in 1 hour and 5 minutes", "2026-10-21 15:05"),
        ("in half an hour", "2026-10-21 14:30"),
        ("in an hour and a half", "2026-10-21 15:30"),
        ("in einer halben Stunde", "2026-10-21 14:30"),
        ("in einer Viertelstunde", "2026-10-21 14:15"),
        ("in 1,5 Stunden", "2026-10-21 15:30"),
        ("in 3 days at 5pm", "2026-10-24 17:00"),
        ("in 4 months", "2027-02-21 14:00"),
        ("FRIDAY 9AM", "2026-10-23 09:00"),
        ("fri 12am", "2026-10-23 00:00"),
        ("next monday", "2026-10-26 09:00"),
        ("next wednesday", "2026-10-28 09:00"),
        ("nächste Woche Freitag", "2026-10-30 09:00"),
        ("tonight", "2026-10-21 19:00"),
        ("tonight at 9", "2026-10-21 21:00"),
        ("tonight at 1", "2026-10-22 01:00"),
        ("midnight", "2026-10-22 00:00"),
        ("noon", "2026-10-22 12:00"),
        ("at 5", "2026-10-21 17:00"),
        ("at 7", "2026-10-21 19:00"),
        ("9:00", "2026-10-22 09:00"),
        ("today at 8", "2026-10-21 20:00"),
        ("05:00", "2026-10-22 05:00"),
        ("at 5 in the morning", "2026-10-22 05:00"),
        ("quarter to five", "2026-10-21 16:45"),
        ("on 3 March", "2027-03-03 09:00"),
        ("March 3rd at 9", "2027-03-03 09:00"),
        ("Friday 25 December", "2026-12-25 09:00"),
        ("on the 1st", "2026-11-01 09:00"),
        ("29 Feb", "2028-02-29 09:00"),
        ("12/25", "2026-12-25 09:00"),
        ("übermorgen früh", "2026-10-23 09:00"),
        ("morgen früh um 6", "2026-10-22 06:00"),
        ("heute Abend", "2026-10-21 19:00"),
        ("Freitagabend um 8", "2026-10-23 20:00"),
        ("Freitag 9 Uhr", "2026-10-23 09:00"),
        ("um 5 am Freitag", "2026-10-23 17:00"),
        ("9.30 Uhr", "2026-10-22 09:30"),
        ("um halb acht", "2026-10-21 19:30"),
        ("um halb eins", "2026-10-22 12:30"),
        ("am 24.12. um 18 Uhr", "2026-12-24 18:00"),
        ("2027-01-05 14:00", "2027-01-05 14:00"),
        ("every weekday at 9", "0 9 * * 1-5"),
        ("every monday and thursday 18:30", "30 18 * * 1,4"),
        ("every mon, wed and fri at 7pm", "0 19 * * 1,3,5"),
        ("every monday to friday", "0 9 * * 1-5"),
        ("every friday at midnight", "0 0 * * 6"),
        ("every week on sunday", "0 9 * * 0"),
        ("daily", "0 9 * * *"),
        ("every evening", "0 19 * * *"),
        ("every month on the 1st", "0 9 1 * *"),
        ("on the 31st of every month", "0 9 L * *"),
        ("every year on 3 March", "0 9 3 3 *"),
        ("every 2 hours", "0 */2 * * *"),
        ("alle 15 Minuten", "*/15 * * * *"),
        ("jeden Montag um 8", "0 8 * * 1"),
        ("jeden Morgen", "0 9 * * *"),
        ("montags", "0 9 * * 1"),
        ("werktags", "0 9 * * 1-5"),
        ("täglich", "0 9 * * *"),
        ("5pm tomorow", "2026-10-22 17:00"),
        ("at 9 on mondya", "2026-10-26 09:00"),
        ("Donerstag 15 Uhr", "2026-10-22 15:00"),
        ("heut um 17h30", "2026-10-21 17:30"),
        ("in ner halben Stunde", "2026-10-21 14:30"),
        ("in twenty five minutes", "2026-10-21 14:25"),
        ("am dreiundzwanzigsten Oktober", "2026-10-23 09:00"),
        ("in 2 weeks on friday", "2026-11-06 09:00"),
        ("this weekend", "2026-10-24 09:00"),
        ("Ende nächsten Monats", "2026-11-30 09:00"),
        ("first Monday of March", "2027-03-01 09:00"),
        ("the day before Christmas", "2026-12-24 09:00"),
        ("an Ostern", "2027-03-28 09:00"),
        ("10 minutes before 5pm", "2026-10-21 16:50"),
        ("morgen fünf nach halb acht", "2026-10-22 07:35"),
        ("23-sep-2027 8.30pm", "2027-09-23 20:30"),
        ("tomorrow at 5pm EST", "2026-10-22 23:00"),
        ("tomorrow 9am Tokyo time", "2026-10-22 02:00"),
        ("tomorrow 15:00 UTC+5", "2026-10-22 12:00"),
        ("morgen 15 Uhr Londoner Zeit", "2026-10-22 16:00"),
        ("morgen 15 Uhr MESZ", "2026-10-22 15:00"),
        ("mon-fri at 9", "0 9 * * 1-5"),
        ("daily at 9 and 17:00", "0 9,17 * * *"),
        ("every day except sunday", "0 9 * * 1-6"),
        ("every first monday", "0 9 * * 1#1"),
        ("last Friday of the month", "0 9 * * 5L"),
        ("every month on the last day", "0 9 L * *"),
        ("every morning and evening", "0 9,19 * * *"),
        ("on the 1st and 15th of every month", "0 9 1,15 * *"),
        ("jeden 15.", "0 9 15 * *"),
    ],
)
def test_a_time_reads_the_same_alone_and_on_either_side_of_a_subject(text, expected):
    assert shown(parse_schedule(text, WEDNESDAY)) == expected
    for reminder in (f"{text} Buy 2 tickets", f"Buy 2 tickets {text}"):
        schedule, subject = parse_reminder(reminder, WEDNESDAY)
        assert (shown(schedule), subject) == (expected, "Buy 2 tickets")


@pytest.mark.parametrize(
    ("text", "when", "subject"),
    [
        ("me to call mum tomorrow at 5pm", "2026-10-22 17:00", "call mum"),
        ("mich morgen um 9 an den Zahnarzt", "2026-10-22 09:00", "Zahnarzt"),
        ("mich daran, morgen Brot zu kaufen", "2026-10-22 09:00", "Brot zu kaufen"),
        ("tomorrow call mum at 5pm", "2026-10-22 17:00", "call mum"),
        ("17:00 bins:\n  Paper", "2026-10-21 17:00", "bins:\n  Paper"),
        ("morgen 30 Karten kaufen", "2026-10-22 09:00", "30 Karten kaufen"),
        ("look at 2 flats tomorrow", "2026-10-22 09:00", "look at 2 flats"),
        ("at 5pm buy tickets for Friday", "2026-10-21 17:00", "buy tickets for Friday"),
        ("tomorrow at 8 the talk on Friday", "2026-10-22 08:00", "the talk on Friday"),
        ("in 20 minutes join the call at 3", "2026-10-21 14:20", "join the call at 3"),
        ("sit in the sun at 5pm", "2026-10-21 17:00", "sit in the sun"),
        ("at 5 call Morgan", "2026-10-21 17:00", "call Morgan"),
        ("at 5 Frida", "2026-10-21 17:00", "Frida"),
        ("um 17 Uhr Dienste tauschen", "2026-10-21 17:00", "Dienste tauschen"),
        ("20min tea", "2026-10-21 14:20", "tea"),
        ("2 hours of piano tomorrow", "2026-10-22 09:00", "2 hours of piano"),
        ("every monday do the bins", "0 9 * * 1", "do the bins"),
        ("every weekday at 9 daily stand-up", "0 9 * * 1-5", "daily stand-up"),
        ("Oma morgen um 17 Uhr anrufen", "2026-10-22 17:00", "Oma anrufen"),
        ("go to room 8 tonight", "2026-10-21 19:00", "go to room 8"),
        ("weekly report tomorrow", "2026-10-22 09:00", "weekly report"),
        ("tomorrow at 7 morning run", "2026-10-22 07:00", "morning run"),
        ("0 9 * * 1-5 stand-up", "0 9 * * 1-5", "stand-up"),
    ],
)
def test_the_subject_stays_as_typed_less_filler(text, when, subject):
    schedule, found = parse_reminder(text, WEDNESDAY)
    assert (shown(schedule), found) == (when, subject)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("today at 9 tea", "Wed 21 Oct 2026, 09:00 has already passed"),
        ("wednesday 9am tea", "already passed"),
        ("2025-01-05 tea", "already passed"),
        ("on 30 February tea", "does not exist"),
        ("at 25:00 tea", "does not exist"),
        ("in 9999 years tea", "does not exist"),
        ("every Easter eggs", "moves"),
        ("every minute tea", "too often"),
        ("me in 20 minutes", "remind you of"),
        ("tea " * 501, "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(ScheduleError, match=cause):
        parse_reminder(text, WEDNESDAY)


@pytest.mark.parametrize(
    "row", TABLE.read_text("utf-8").splitlines()[1:], ids=lambda row: row.split("\t")[2]
)
def test_what_people_really_type(row):
    _kind, said, text, right = row.split("\t")
    now = datetime.fromisoformat(said).replace(tzinfo=BERLIN)
    schedule, subject = parse_reminder(text, now)

    if not isinstance(schedule, Recurring):
        assert shown(schedule) == right
    elif "*" in right:
        assert rings(schedule, now) == rings(from_cron(right), now)
    else:
        assert first_rings(schedule, now) == FIRST_RINGS[text]
    assert subject in text
    assert not re.search(r"\d|week|time|zeit|two|five", subject, re.I)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every other Tuesday", "10-27 09:00, 11-10 09:00, 11-24 09:00"),
        ("alle zwei Wochen montags um 18 Uhr", "10-26 18:00, 11-09 18:00, 11-23 18:00"),
        ("every 3 days until 28 October", "10-24 09:00, 10-27 09:00"),
        ("every 5 days until November", "10-26 09:00, 10-31 09:00"),
        ("every day at 8 twice", "10-22 08:00, 10-23 08:00"),
        ("every evening for 2 days", "10-21 19:00, 10-22 19:00"),
        ("every day at 8:30 and 20:00", "10-21 20:00, 10-22 08:30, 10-22 20:00"),
        ("every 45 minutes", "10-21 14:45, 10-21 15:30, 10-21 16:15"),
        ("quarterly starting 1 November", "11-01 09:00, 02-01 09:00, 05-01 09:00"),
        ("last working day of the month", "10-30 09:00, 11-30 09:00, 12-31 09:00"),
        ("every monday 9am ET", "10-26 14:00, 11-02 15:00, 11-09 15:00"),
    ],
)
def test_repeats_that_cron_cannot_say(text, expected):
    assert first_rings(parse_reminder(f"{text} tea", WEDNESDAY).schedule, WEDNESDAY) == expected


@pytest.mark.parametrize(
    "subject",
    [
        "buy 2 apples",
        "call May",
        "check the second oven",
        "buy Christmas presents",
        "buy the Sunday paper",
        "pay March rent",
        "water every plant",
        "run for 30 minutes",
        "meeting in room 12",
        "say good morning to Jo",
        "do the dishes",
        "wake Jo",
        "call Lee in Tokyo",
        "20 euros to Jo",
        "last call",
        "second dose",
        "start dinner",
        "May's birthday",
        "Jan anrufen",
        "early bird tickets",
        "book two nights",
        "check time sheet",
        "lunch with Jo",
        "alle Fenster putzen",
        "zwei Brote kaufen",
        "Brief an Jan schicken",
    ],
)
@pytest.mark.parametrize("when", ["tomorrow at 9", "at 5", "in 20 minutes", "every monday at 8"])
def test_an_ordinary_subject_is_not_asked_about(when, subject):
    expected = parse_schedule(when, WEDNESDAY)
    assert parse_reminder(f"{when} {subject}", WEDNESDAY) == (expected, subject)


@pytest.mark.parametrize(
    ("text", "likely"),
    [
        ("01/02 tea", ["2027-02-01 09:00", "2027-01-02 09:00"]),
        ("Monday 25 December tea", ["2026-12-25 09:00", "2026-12-28 09:00"]),
        ("at 10 tea", ["2026-10-21 22:00", "2026-10-22 10:00"]),
        ("next thursday tea", ["2026-10-22 09:00", "2026-10-29 09:00"]),
        ("tomorrow 3pm CST tea", ["2026-10-22 22:00", "2026-10-22 09:00"]),
        ("tomorrow 3pm Tokyo tea", ["2026-10-22 08:00", "2026-10-22 15:00"]),
        ("tomorrow 15 dentist", ["2026-10-22 15:00", "2026-10-22 09:00"]),
        ("um 17 Uhr 20 Eier kaufen", ["2026-10-21 17:20", "2026-10-21 17:00"]),
        ("tomorrow at 930 tea", ["2026-10-22 09:30"]),
        ("friday 3-5pm tea", ["2026-10-23 15:00"]),
        ("friday at 9 weekly report", ["0 9 * * 5", "2026-10-23 09:00"]),
        ("tea next week at 5", ["2026-10-26 17:00"]),
        ("call mum tomorrow about the tickets at 5pm", ["2026-10-22 17:00"]),
        ("tomorrow call mum at 5pm about the tickets", ["2026-10-22 17:00"]),
        ("Zahnarzt 24.12 18 Uhr", ["2026-12-24 18:00"]),
        ("wednesday 9am tea", ["2026-10-28 09:00"]),
        ("17h bins", ["2026-10-21 17:00"]),
    ],
)
def test_a_doubtful_time_comes_with_its_likely_readings(text, likely):
    with pytest.raises(Unclear) as raised:
        parse_reminder(text, WEDNESDAY)
    assert [shown(each.schedule) for each in raised.value.readings][: len(likely)] == likely


@pytest.mark.parametrize(
    "text",
    [
        "",
        "buy 2 tickets",
        "tea monday or tuesday",
        "tea at 9 or at 10",
        "at 9 in november taxes",
        "10 minutes before lunch pills",
        "tomorrow call Jo after lunch",
        "tomorrow 3pm Tucson time call",
        "twice a day pills",
        "every morning do push-ups 10 times",
        "first Monday tea",
    ],
)
def test_a_half_understood_time_is_questioned(text):
    with pytest.raises(Unclear):
        parse_reminder(text, WEDNESDAY)


TIME_WORDS = {
    "day": "Saturday, Samstag, übermorgen, on the 28th, 24.12., March 3, next week, this weekend, "
    "in November, on Boxing Day, an Ostern, Ostersamstag, in a fortnight, on sat",
    "clock": "7pm, 11:45, at eleven, um elf, noon, abends, in the evening, after lunch, at sunset, "
    "half past ten, 13 Uhr",
    "repeat": "every day, täglich, every other week, Fridays, montags, twice a day, regularly",
    "zone": "Pacific time, PST, New Yorker Zeit, UTC+9, in Boston time",
    "end": "until June, five times, for 3 weeks, bis Freitag, starting 3 March",
}
LEFT_OPEN = {
    "at 5pm": "day repeat zone",
    "um 17 Uhr": "day repeat zone",
    "tomorrow": "clock repeat",
    "on Friday": "clock repeat",
    "tomorrow at 5pm": "repeat zone",
    "every day at 5pm": "zone end",
    "every Tuesday": "clock end",
}


def test_a_time_word_that_could_matter_is_read_or_asked_about_wherever_it_stands():
    chance, ignored = Random(1), []
    for _ in range(600):
        when, questions = chance.choice([*LEFT_OPEN.items()])
        subject = chance.choice(["call Mira", "Mira anrufen", "take the bins out", "pay Jo back"])
        parts = chance.choice([[when, *subject.split()], [*subject.split(), when]])
        plain = parse_reminder(" ".join(parts), WEDNESDAY).schedule
        word = chance.choice(TIME_WORDS[chance.choice(questions.split())].split(", "))
        place = chance.choice([at for at in range(len(parts) + 1) if parts[at - 1] != "the"])
        text = " ".join([*parts[:place], word, *parts[place:]])
        with suppress(ScheduleError):
            if parse_reminder(text, WEDNESDAY).schedule == plain:
                ignored.append(text)
    assert not ignored, "\n".join(ignored)


def test_a_timetable_means_the_same_whenever_it_is_read():
    def read(text):
        return shown(parse_schedule(text, WEDNESDAY, timetable=True))

    assert [read("weekdays 6:30"), read("weekly"), read("monthly")] == [
        "30 6 * * 1-5",
        "0 9 * * 1",
        "0 9 1 * *",
    ]


def test_an_events_repeat_begins_with_its_first_fitting_day():
    first, rule = parse_repeat("every other Tuesday five times", WEDNESDAY)
    assert first == datetime(2026, 10, 27, 14, 0, tzinfo=BERLIN)
    assert {"FREQ=WEEKLY", "INTERVAL=2", "BYDAY=TU", "COUNT=5"} <= {*rule.split(";")}
    assert "UNTIL=20261103T235959" in parse_repeat("weekly for 2 weeks", WEDNESDAY)[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tomorrow", "2026-10-22 06:15"),
        ("19:00", "2026-10-23 19:00"),
        ("18", "2026-10-23 18:00"),
        ("monday evening", "2026-10-26 19:00"),
        ("in 1 hour", "2026-10-21 15:00"),
        ("on tuesdays", "15 6 * * 2"),
        ("hourly", "0 * * * *"),
        ("an hour later", "2026-10-23 07:15"),
        ("30 Minuten früher", "2026-10-23 05:45"),
        ("a week later", "2026-10-30 06:15"),
        ("same time tomorrow", "2026-10-22 06:15"),
        ("evening", "2026-10-23 19:00"),
        ("2026-11-01T08:00", "2026-11-01 08:00"),
    ],
)
def test_a_move_keeps_what_it_does_not_name(text, expected):
    due = datetime(2026, 10, 23, 6, 15, tzinfo=BERLIN)
    assert shown(parse_move(text, WEDNESDAY, due)) == expected


def test_tomorrow_just_after_midnight_is_the_next_calendar_day():
    now = datetime(2026, 10, 21, 0, 10, tzinfo=BERLIN)
    assert shown(parse_schedule("tomorrow", now)) == "2026-10-22 09:00"
    assert shown(parse_schedule("tonight at 1", now)) == "2026-10-21 01:00"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in 30 seconds", "2026-10-24T12:00:30+02:00"),
        ("in 24 hours", "2026-10-25T11:00:00+01:00"),
        ("in 1 day", "2026-10-25T12:00:00+01:00"),
        ("tomorrow 02:30", "2026-10-25T02:30:00+02:00"),
        ("2027-03-28T02:30", "2027-03-28T03:00:00+02:00"),
        ("2026-10-25T01:30:00Z", "2026-10-25T02:30:00+01:00"),
        ("2026-11-01T09:00-05:00", "2026-11-01T15:00:00+01:00"),
    ],
)
def test_times_land_in_the_owners_zone_across_a_clock_change(text, expected):
    at = parse_schedule(text, datetime(2026, 10, 24, 12, 0, tzinfo=BERLIN)).at
    assert (at.isoformat(), at.tzinfo) == (expected, BERLIN)


@pytest.mark.parametrize("text", ["", "tomorrow tea", "2026-10-21T13:59", "2026-13-01T09:00"])
def test_a_schedule_must_be_wholly_a_real_future_time(text):
    with pytest.raises(ScheduleError):
        parse_schedule(text, WEDNESDAY)
