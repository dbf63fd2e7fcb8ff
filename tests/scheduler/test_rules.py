"""Recurrence rules: against cronsim and dateutil, in short months, with an end, and in words."""

from calendar import monthrange
from datetime import UTC, datetime, timedelta
from importlib import import_module
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError
from dateutil.rrule import rrulestr
from hypothesis import example, given, reject
from hypothesis import strategies as st

from bot.scheduler import notation, rrules
from bot.scheduler.rule_wording import describe, of_event
from bot.scheduler.schedule import (
    Recurring,
    ScheduleError,
    backdated,
    firings_after,
    latest_until,
    next_after,
    repeating,
)
from config import i18n
from tests.support.repeats import rings
from tests.support.seeded import seeded

migration = import_module("config.migrations.versions.0017_recurrence_rules")
BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2027, 1, 6, 10, 7, 30, tzinfo=BERLIN)
at = datetime.fromisoformat
moments = st.datetimes(at("2026-01-01"), at("2060-01-01"), timezones=st.just(UTC))


def read(text, **given):
    return notation.read(text, WEDNESDAY, **given)


def field(low, high, *special):
    number = st.integers(low, high)
    span = st.tuples(number, number).map(lambda pair: "{}-{}".format(*sorted(pair)))
    stepped = st.builds("{}/{}".format, st.just("*") | span | number, st.integers(1, 12))
    term = st.one_of(number.map(str), span, stepped, *special)
    return st.just("*") | st.lists(term, min_size=1, max_size=3).map(",".join)


crons = st.tuples(
    st.sampled_from(["0", "59", "0,30", "*/15", "10-40/10", "*/45", "5/20"]),
    field(0, 23),
    field(1, 31, st.sampled_from(["L", "lw", "29", "30", "31"])),
    field(1, 12, st.sampled_from(["feb", "APR", "nov-dec"])),
    field(0, 7, st.sampled_from(["mon-fri", "SUN", "5L", "0L", "1#1", "fri#3", "7#2", "3#5"])),
).map(" ".join)


def by_cronsim(cron, after, most):
    """What cronsim gives, and the last day of each month that is too short for a named day."""
    minute, hour, day, month, _weekday = cron.split()
    fields = CronSim(cron, after)
    times = [*islice(fields, most)]
    narrowed = fields.day_and and {each % 7 for each in fields.weekdays if type(each) is int} != {
        *range(7)
    }
    longest = max(monthrange(2024, each)[1] for each in fields.months)
    exists = min(fields.days - {CronSim.LAST_WEEKDAY}, default=1) <= longest
    if exists and not narrowed and "/" not in day:
        ends = takewhile(times[-1].__ge__, CronSim(f"{minute} {hour} L {month} *", after))
        times += [each for each in ends if each.day < max(fields.days)]
    return sorted({*times})[:most]


@seeded(300)
@given(cron=crons, after=moments)
@example("0 9 30 2 1", at("2027-01-31T00:00Z"))
@example("0 9,17 LW * *", at("2027-01-01T00:00Z"))
@example("0 9 LW * */2", at("2027-01-01T00:00Z"))
@example("0 9 */2 * 1,5L", at("2027-01-01T00:00Z"))
@example("0 0 * 2 MON#5", at("2027-01-01T00:00Z"))
def test_a_cron_expression_rings_when_cronsim_says_whether_given_or_migrated(cron, after):
    try:
        next(CronSim(cron, after))
    except (CronSimError, StopIteration):
        with pytest.raises(ScheduleError, match="five cron fields"):
            notation.read(cron, after)
        return
    expected = by_cronsim(cron, after, 30)

    for schedule in (notation.read(cron, after), Recurring(migration._rule(cron))):
        found = [*islice(firings_after(schedule, after, UTC), 30)]
        assert found == [each for each in expected if each.year < 2200]
        assert latest_until(schedule, found[1] - timedelta(seconds=1), UTC) == found[0]
        assert "FREQ" not in describe(schedule)
    assert notation.split(f"{cron} feed the cat") == (cron, "feed the cat")


@seeded(200)
@given(
    rhythm=st.sampled_from(
        [
            "MINUTELY;INTERVAL={}5",
            "HOURLY;INTERVAL={};BYDAY=MO,SA",
            "DAILY;INTERVAL={}",
            "WEEKLY;INTERVAL={}",
            "WEEKLY;INTERVAL={};BYDAY=SU,TU;WKST=SU",
            "WEEKLY;INTERVAL={};BYDAY=SU,TU;BYHOUR=8,20",
            "MONTHLY;INTERVAL={};BYDAY=-1FR,2MO",
            "MONTHLY;INTERVAL={};BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-1",
            "MONTHLY;INTERVAL={};BYMONTHDAY=1,-1",
            "YEARLY;INTERVAL={};BYMONTH=3,11;BYDAY=1SU",
            "YEARLY;INTERVAL={};BYWEEKNO=1,20;BYDAY=MO",
        ]
    ),
    interval=st.integers(1, 7),
    end=st.sampled_from(["", ";COUNT=3", ";COUNT=40", ";UNTIL=20600301T120000"]),
    start=moments,
    passed=st.integers(0, 50),
)
def test_skipping_ahead_gives_what_counting_from_the_start_gives(
    rhythm, interval, end, start, passed
):
    rule = f"FREQ={rhythm.format(interval)}{end}"
    start = start.replace(second=0, microsecond=0, tzinfo=None)
    counted = islice(rrulestr(rule, dtstart=start), passed + 2)
    if not (times := [each.replace(tzinfo=UTC) for each in counted if each.year < 2200]):
        reject()
    *_earlier, last, following = [*times, None][: passed + 2]

    schedule = repeating(start, rule)

    assert latest_until(schedule, times[0] - timedelta(seconds=1), UTC) is None
    assert latest_until(schedule, last, UTC) == last
    assert next_after(schedule, last, UTC) == following
    assert rings(backdated(schedule, last, UTC), last, 5) == rings(schedule, last, 5)


@pytest.mark.parametrize(
    "rule", ["FREQ=MINUTELY;INTERVAL=5", "FREQ=DAILY;INTERVAL=3", "FREQ=MONTHLY;BYMONTHDAY=30"]
)
def test_an_old_rule_takes_no_more_work_than_a_new_one(rule, monkeypatch):
    schedule, seen = repeating(at("2027-01-30T09:00"), rule), []

    def counting(*arguments, **named):
        return (seen.append(each) or each for each in rrulestr(*arguments, **named))

    def work(now):
        seen.clear()
        assert latest_until(schedule, now, BERLIN) <= now < next_after(schedule, now, BERLIN)
        return len(seen)

    monkeypatch.setattr(rrules, "rrulestr", counting)
    assert 0 < work(at("2087-06-15T12:00Z")) <= 2 * work(at("2027-06-15T12:00Z")) < 1000


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("0 9 30 * *", "01-30 02-28 03-30 04-30"),
        ("0 9 31 * *", "01-31 02-28 03-31 04-30"),
        ("0 9 29 2 *", "02-28 02-29 02-28"),
        ("0 9 28,29,30 2 *", "02-28 02-28 02-29 02-28"),
        ("0 9 15,30 * *", "01-15 01-30 02-15 02-28"),
        ("0 9 */30 * *", "01-31 02-01 03-01 03-31"),  # A step is no date of the month.
        ("FREQ=MONTHLY;BYMONTHDAY=29;COUNT=3", "01-29 02-28 03-29"),
        ("DTSTART:20270131T090000 RRULE:FREQ=MONTHLY;INTERVAL=3", "01-31 04-30 07-31 10-31"),
        ("DTSTART:20240229T090000 RRULE:FREQ=YEARLY", "02-28 02-29 02-28"),
    ],
)
def test_a_late_day_rings_once_on_a_short_months_last_day(text, days):
    found = rings(read(text), WEDNESDAY, len(days.split()))
    assert [each[5:10] for each in found] == days.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;COUNT=2", ["01-12 09:00", "01-26 09:00"]),
        ("rrule:freq=daily; byhour=08; count=2", ["01-07 08:00", "01-08 08:00"]),
        ("FREQ=DAILY;BYHOUR=18;UNTIL=2027-01-07", ["01-06 18:00", "01-07 18:00"]),
        ("FREQ=DAILY;UNTIL=20270108T080000Z", ["01-07 09:00", "01-08 09:00"]),
        ("FREQ=DAILY;COUNT=9;UNTIL=20270107", ["01-07 09:00"]),
        ("FREQ=HOURLY;INTERVAL=5;COUNT=2", ["01-06 15:07", "01-06 20:07"]),
        ("FREQ=MINUTELY;INTERVAL=90;COUNT=2", ["01-06 11:37", "01-06 13:07"]),
        ("FREQ=MINUTELY;INTERVAL=15;COUNT=2", ["01-06 10:15", "01-06 10:30"]),
        ("DTSTART;TZID=America/New_York:20270309T150000\nRRULE:FREQ=WEEKLY;COUNT=2",
         ["03-09 21:00", "03-16 20:00"]),
    ],
)  # fmt: skip
def test_an_rrule_counts_from_its_first_ring(text, expected):
    assert [each[5:] for each in rings(read(text), WEDNESDAY)] == expected


def test_an_rrule_takes_what_it_leaves_open_from_its_first_or_its_usual_time():
    friday, rule = at("2027-01-15T17:30").replace(tzinfo=BERLIN), "FREQ=WEEKLY;INTERVAL=2;COUNT=1"

    assert rings(read(rule, first=friday), WEDNESDAY) == ["2027-01-15 17:30"]
    assert rings(read(f"{rule};BYDAY=TU", first=friday), WEDNESDAY) == ["2027-01-19 17:30"]
    assert rings(read(rule, usual=friday), WEDNESDAY) == ["2027-01-08 17:30"]


@pytest.mark.parametrize("text", ["tomorrow at 9", "2027-01-06 10:00", "1 2 3", "15 5 2027"])
def test_words_and_dates_are_no_notation(text):
    assert (read(text), notation.split(f"{text} feed the cat")) == (None, None)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("@daily", "five cron fields"),
        ("0 0 9 * * *", "five cron fields"),
        ("61 9 * * *", "five cron fields"),
        ("0 9 30 2 *", "five cron fields"),
        ("0 9 */20 * 1#2", "five cron fields"),
        ("* * * * *", "at least 5 minutes"),
        ("*/7 * * * *", "at least 5 minutes"),
        ("1,59 0,23 * * *", "at least 5 minutes"),
        ("FREQ=SECONDLY", "at least 5 minutes"),
        ("FREQ=YEARLY;BYMINUTE=0,1", "at least 5 minutes"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never occurs"),
        ("FREQ=DAILY;BYSETPOS=2", "never occurs"),
        ("FREQ=MONTHLY;BYDAY=1MO;BYMONTHDAY=20", "never occurs"),
        ("DTSTART:20270106T090000 RRULE:FREQ=DAILY;INTERVAL=7;BYDAY=MO", "never occurs"),
        ("DTSTART:20270106T090000 RRULE:FREQ=HOURLY;INTERVAL=2;BYHOUR=10", "never occurs"),
        ("FREQ=DAILY;UNTIL=20260101", "never occurs"),
        ("DTSTART:20260101 RRULE:FREQ=DAILY;COUNT=3", "already over"),
        ("DTSTART:99990101 RRULE:FREQ=DAILY", "between 1901 and 2099"),
        ("FREQ=DAILY;COUNT=10001", "10,000 times at most"),
        ("FREQ=FORTNIGHTLY", "cannot use the rule"),
        ("FREQ=DAILY;INTERVAL=0", "cannot use the rule"),
        ("FREQ=DAILY;UNTIL=20270230", "cannot use the rule"),
        ("FREQ=WEEKLY;BYDAY=2TU", "cannot use the rule"),
        ("FREQ=DAILY\nEXDATE:20270108", "cannot use the rule"),
        ("DTSTART;TZID=Atlantis:20270106T090000 RRULE:FREQ=DAILY", "cannot use the rule"),
    ],
)
def test_an_unusable_rule_is_refused_with_its_cause(text, advice):
    with pytest.raises(ScheduleError, match=advice):
        read(text)


@pytest.fixture
def in_both_languages():
    def both(say):
        i18n.use("de")
        german = say()
        i18n.use("en")
        return say(), german

    yield both
    i18n.use("en")


@pytest.mark.parametrize(
    ("text", "english", "german"),
    [
        ("0 9 * * 1-5", "every weekday at 09:00", "montags bis freitags um 09:00"),
        ("0 9,21 * * *", "every day at 09:00 and 21:00", "jeden Tag um 09:00 und 21:00"),
        ("30 18 * * MON,THU", "every Mon and Thu at 18:30", "jeden Mo. und Do. um 18:30"),
        ("0 */2 * * *", "every 2 hours", "alle 2 Stunden"),
        ("FREQ=MINUTELY;INTERVAL=45", "every 45 minutes", "alle 45 Minuten"),
        ("RRULE:FREQ=DAILY;BYHOUR=8;BYMINUTE=30 RRULE:FREQ=DAILY;BYHOUR=20",
         "every day at 08:30 and 20:00", "jeden Tag um 08:30 und 20:00"),
        ("0 9 L * *", "on the last day of every month at 09:00",
         "am letzten Tag jedes Monats um 09:00"),
        ("0 9 24 12 *", "every year on 24 December at 09:00",
         "jedes Jahr am 24. Dezember um 09:00"),
        ("0 9 30 * *", "on day 30 of every month at 09:00 (in a shorter month on its last day)",
         "am 30. jedes Monats um 09:00 (in kürzeren Monaten am letzten Tag)"),
        ("0 9 * * 1,5L", "every Monday at 09:00 and on the last Friday of every month at 09:00",
         "jeden Montag um 09:00 und am letzten Freitag jedes Monats um 09:00"),
        ("*/15 9-17 * * 6", "every Saturday, every 15 minutes from 09:00 to 17:45",
         "jeden Samstag, alle 15 Minuten von 09:00 bis 17:45"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", "every 2 weeks on Tuesday at 09:00",
         "alle 2 Wochen am Dienstag um 09:00"),
        ("FREQ=DAILY;INTERVAL=3;UNTIL=20270601", "every 3 days at 09:00, until Tue 1 Jun 2027",
         "alle 3 Tage um 09:00, bis Di., 1. Juni 2027"),
        ("FREQ=DAILY;COUNT=5", "every day at 09:00, 5 times, until Mon 11 Jan 2027",
         "jeden Tag um 09:00, 5 Mal, bis Mo., 11. Jan. 2027"),
        ("FREQ=DAILY;BYHOUR=8,20;BYMINUTE=0,30;BYSETPOS=2,3", "every day at 08:30 and 20:00",
         "jeden Tag um 08:30 und 20:00"),
        ("DTSTART;TZID=Asia/Tokyo:20270105T150000 RRULE:FREQ=WEEKLY",
         "every Tuesday at 15:00 (Asia/Tokyo)", "jeden Dienstag um 15:00 (Asia/Tokyo)"),
    ],
)  # fmt: skip
def test_a_rule_is_shown_in_words(in_both_languages, text, english, german):
    assert in_both_languages(lambda: describe(read(text))) == (english, german)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("FREQ=WEEKLY;COUNT=3", "every Wednesday, 3 times"),
        ("FREQ=WEEKLY;WKST=SU;UNTIL=20270217T075959Z", "every Wednesday, until Tue 16 Feb 2027"),
        ("FREQ=DAILY;UNTIL=20270217T225959Z", "every day, until Wed 17 Feb 2027"),
        ("FREQ=MONTHLY;BYDAY=WE;BYSETPOS=1", "on the first Wednesday of every month"),
        ("FREQ=MONTHLY;BYMONTHDAY=30", "on day 30 of every month"),
        ("FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1",
         "on day 30 of every month (in a shorter month on its last day)"),
        ("FREQ=YEARLY;INTERVAL=2", "every 2 years on 6 January"),
        ("FREQ=YEARLY;RSCALE=CHINESE", "by the rule FREQ=YEARLY;RSCALE=CHINESE"),
    ],
)  # fmt: skip
def test_an_events_rule_is_shown_in_the_same_words(rule, expected):
    assert of_event(rule, WEDNESDAY) == expected
