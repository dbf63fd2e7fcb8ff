from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.agenda.notation import from_cron
from bot.agenda.phrases import parse_move, parse_reminder, parse_schedule
from bot.agenda.schedule import Recurring, ScheduleError
from tests.support.repeats import rings

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2026, 10, 21, 14, 0, tzinfo=BERLIN)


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
        ("at 7", "2026-10-22 07:00"),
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
        ("um halb acht", "2026-10-22 07:30"),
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
        ("01/02 tea", "two ways"),
        ("on 30 February tea", "does not exist"),
        ("at 25:00 tea", "does not exist"),
        ("in 9999 years tea", "does not exist"),
        ("Monday 25 December tea", "does not fit"),
        ("every 2 weeks tea", "rhythm"),
        ("tea every 45 minutes", "rhythm"),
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
    "text",
    [
        "",
        "buy 2 tickets",
        "bins every other monday",
        "at 9 bins every other week",
        "rent every first monday",
        "every month on the last day rent",
        "in 2 weeks on friday tea",
        "bins mon-fri at 9",
        "at 9 pills daily until friday",
        "tea next week at 5",
        "tomorrow at 930 tea",
        "tomorrow at 5 30 tea",
        "tomorrow at 5pm EST tea",
        "daily at 9 and 17:00 pills",
        "every day except sunday pills",
        "tea monday or tuesday",
        "tea at 9 or at 10",
        "call mum tomorrow about the tickets at 5pm",
        "tomorrow call mum at 5pm about the tickets",
        "Zahnarzt 24.12 18 Uhr",
        "Montag in einer Woche Müll",
        "at 9 in november taxes",
        "17h bins",
        "10 minutes before lunch pills",
    ],
)
def test_a_half_understood_time_is_questioned(text):
    with pytest.raises(ScheduleError, match="could not make out"):
        parse_reminder(text, WEDNESDAY)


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
