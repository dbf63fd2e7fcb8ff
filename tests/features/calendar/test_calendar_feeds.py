"""Feeds as real programs write them: zones, all-day events, rules, damage and answers."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.features.calendar import ical_edits, listing
from bot.features.calendar.agenda import Agenda
from bot.features.calendar.briefing import for_briefing
from bot.features.calendar.edit_request import EditRequest
from bot.readers.calendar.events import Span
from bot.readers.calendar.ical import Reader
from config import zones
from config.errors import UserError
from tests.support.agenda import Owner
from tests.support.caldav import Radicale, vcalendar, vevent
from tests.support.google import Google
from tests.support.process import TESTS

INPUTS = TESTS / "inputs/calendar"
BERLIN = ZoneInfo("Europe/Berlin")
FEBRUARY = Span(datetime(2027, 2, 1, tzinfo=BERLIN), datetime(2027, 3, 1, tzinfo=BERLIN))
GOOD = vevent("Good", "20270212T1000", "20270212T1100")
MINUTES = ",".join(map(str, range(60)))
NORA = "ORGANIZER:mailto:nora@example.org"


def found(*documents):
    stored = [(f"ref{number}", each.encode()) for number, each in enumerate(documents)]
    return Reader("caldav", BERLIN, ["owner@example.com"]).found(stored, FEBRUARY, writable=True)


def starts(*documents):
    read = found(*documents)
    assert read.gaps == []
    return [f"{event.start:%d %H:%M}" for event in sorted(read.events, key=lambda e: e.start)]


def event(*lines, uid="a"):
    return "\r\n".join(["BEGIN:VEVENT", f"UID:{uid}", "SUMMARY:A", *lines, "END:VEVENT", ""])


def text(name):
    return (INPUTS / f"{name}.ics").read_text(encoding="utf-8")


async def test_each_input_is_listed_at_its_right_time(ivy, model):
    await ivy.configure(
        ics_urls=",".join(map(str, sorted(INPUTS.iterdir()))), caldav_user="owner@example.com"
    )
    owner = Owner(ivy, model)

    assert await owner.agenda("2027-02-01", "2027-02-28") == [
        "Mon 2027-02-01 to Fri 2027-02-05 all day School closed",
        "Mon 2027-02-01 16:00-17:00 Physio",
        "Tue 2027-02-02 10:00-11:00 Call a1 at 10 in UTC+0100",
        "Wed 2027-02-03 16:00-17:00 Call a2 at 10 in UTC-0500",
        "Mon 2027-02-08 10:00-11:00 Sales sync",
        "Mon 2027-02-08 16:00-17:00 Physio",
        "Wed 2027-02-10 17:00-18:00 Review",
        "Fri 2027-02-12 10:00-11:00 Good event",
        "Mon 2027-02-15 16:00-17:00 Physio",
    ]
    listed = model.requests[-1]["messages"][-1]["content"]
    assert "Sales sync | declined by the owner" in listed
    assert "nora@example.org (accepted)" in listed
    assert "repeats every Monday, until Mon 15 Feb 2027" in listed
    assert "Incomplete" not in listed
    assert "CONFLICT" not in listed
    free = await owner.result("free_slots", start="2027-02-04", end="2027-02-08")
    assert "Thu 2027-02-04 09:00-" in free
    assert "Mon 2027-02-08 09:00-16:00" in free


@pytest.fixture(params=["ics", "caldav", "google"])
async def invited(request, ivy, home):
    """Today's invitations: one declined, one answered with maybe. Ines has declined both."""
    replies = {"Sales": "declined", "Lunch": "tentative"}
    if request.param == "google":
        async with Google() as google:
            for title, reply in replies.items():
                me = {"email": "owner@example.com", "self": True, "responseStatus": reply}
                ines = {"email": "ines@example.com", "responseStatus": "declined"}
                google.add(title, "2026-10-23T14:00", "2026-10-23T15:00", attendees=[me, ines])
            await ivy.configure(**google.settings)
            yield
        return
    ines = "ATTENDEE;PARTSTAT=DECLINED:mailto:ines@example.com"
    me = "ATTENDEE;PARTSTAT={}:mailto:Owner@example.com"
    events = [
        vevent(title, "20261023T1400", "20261023T1500", NORA, me.format(reply.upper()), ines)
        for title, reply in replies.items()
    ]
    if request.param == "ics":
        home.write("a.ics", vcalendar(*events))
        await ivy.configure(ics_urls="a.ics", caldav_user="owner@example.com")
        yield
        return
    async with Radicale() as server:
        for each in events:
            await server.put(each)
        await ivy.configure(**server.settings)
        yield


async def test_answers_show_and_a_declined_event_is_not_in_the_day(ivy, model, invited):
    listed = await Owner(ivy, model).result("list_events")
    [day] = await for_briefing(ivy.core, evening=False)

    assert "Sales | declined by the owner" in listed
    assert "Lunch | tentative" in listed
    assert listed.count("ines@example.com (declined)") == 2
    assert day.lines == ["14:00–15:00 Lunch (tentative)"]


async def test_a_declined_event_causes_no_alert(ivy, home):
    def write(*events):
        lines = (
            (
                title,
                f"20261023T{hour}00",
                f"20261023T{hour}30",
                NORA,
                f"ATTENDEE;PARTSTAT={reply}:mailto:owner@example.com",
            )
            for title, hour, reply in events
        )
        home.write("a.ics", vcalendar(*(vevent(*each) for each in lines)))

    write(("Sales", 17, "ACCEPTED"), ("Review", 18, "ACCEPTED"))
    await ivy.configure(heartbeat="30", ics_urls="a.ics", caldav_user="owner@example.com")
    await ivy.settle()

    write(("Sales", 16, "DECLINED"), ("Review", 18, "ACCEPTED"))
    assert await ivy.later(minutes=30) == []
    write()
    [alert] = await ivy.later(minutes=30)
    assert "Review" in alert.text
    assert "Sales" not in alert.text


def test_of_many_guests_those_who_do_not_come_are_named_and_the_rest_counted():
    guests = [f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:g{n}@example.org" for n in range(40)]
    last = "ATTENDEE;PARTSTAT=DECLINED;EMAIL=tom@example.org:urn:uuid:1"
    read = found(vcalendar(event("DTSTART:20270202T100000", *guests, last)))

    listed = listing.events(Agenda(read.events), FEBRUARY).text

    assert "attendees tom@example.org (declined), g0@example.org (accepted)" in listed
    assert "29 more (accepted)" in listed


@pytest.mark.parametrize("line", ["STATUS:TENTATIVE", "X-MICROSOFT-CDO-BUSYSTATUS:TENTATIVE"])
def test_an_event_can_be_tentative_without_attendees(line):
    [read] = found(vcalendar(event("DTSTART:20270202T100000", line))).events
    assert read.tentative


def test_objects_and_joined_files_keep_their_own_zones():
    one, other = text("same-zone-name-a1"), text("same-zone-name-a2")
    assert starts(one, other) == starts(other + one) == ["02 10:00", "03 16:00"]


def test_a_zone_of_another_calendar_is_not_borrowed():
    ical_edits.parse(text("same-zone-name-a1"))
    read = found(vcalendar(event("DTSTART;TZID=Customized Time Zone:20270202T100000")))
    assert (read.events, len(read.gaps)) == ([], 1)


def test_a_series_is_changed_in_its_own_zone():
    ical_edits.parse(text("same-zone-name-a1"))
    series = text("same-zone-name-a2").replace("END:VEVENT", "RRULE:FREQ=DAILY;COUNT=3\nEND:VEVENT")
    second = datetime(2027, 2, 4, 16, tzinfo=BERLIN)
    wish = EditRequest(source="caldav", ref="a", zone=BERLIN.key, occurrence=second, cancel=True)

    edit = ical_edits.edited(series, wish, BERLIN, FEBRUARY.start)

    assert starts(edit.document) == ["03 16:00", "05 16:00"]
    assert "EXDATE;TZID=" in edit.document.replace('"', "")
    assert edit.document.count("BEGIN:VTIMEZONE") == 1


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Pacific Standard Time", "02 17:00"),
        ("(UTC-08:00) Pacific Time (US & Canada)", "02 17:00"),
        ('"(GMT-08.00) Pacific Time (US & Canada); Tijuana"', "02 17:00"),
        ("(UTC+02:00) Athen, Bukarest", "02 07:00"),
        ("/mozilla.org/20070129_1/America/New_York", "02 14:00"),
        ("Eastern", "02 14:00"),
        ("GMT+05:30", "02 03:30"),
        ("tzone://Microsoft/Utc", "02 09:00"),
    ],
)
def test_a_zone_without_a_definition_is_known_by_its_name(name, start):
    assert starts(vcalendar(event(f"DTSTART;TZID={name}:20270202T080000"))) == [start]


@pytest.mark.parametrize(
    ("label", "in_july"),
    [
        ("(UTC-07:00) Arizona", -7),
        ("(UTC-07:00) Mountain Time (US & Canada)", -6),
        ("(UTC-06:00) Central America", -6),
        ("(UTC-05:00) Indiana (East)", -4),
        ("(UTC-11:00) Coordinated Universal Time-11", -11),
        ("(GMT) Greenwich Mean Time : Dublin, Edinburgh, Lisbon, London", 1),
        ("(UTC+00:00) Monrovia, Reykjavik", 0),
        ("(UTC+01:00) West Central Africa", 1),
        ("w. europe standard time", 2),
    ],
)
def test_a_label_tells_whether_the_clocks_change(label, in_july):
    assert datetime(2027, 7, 1, tzinfo=zones.named(label)).utcoffset() == timedelta(hours=in_july)


@pytest.mark.parametrize("label", ["(UTC+01:00) Somewhere", "Easter", "America", ""])
def test_a_label_that_settles_nothing_is_no_zone(label):
    assert zones.named(label) is None


@pytest.mark.parametrize("damage", [("TO:+0100", "TO:+9900"), ("FREQ=YEARLY", "FREQ=SECONDLY")])
def test_a_damaged_definition_spoils_only_events_that_have_no_other_way(damage):
    damaged = text("same-zone-name-a1").replace(*damage).replace("END:VCAL", f"{GOOD}END:VCAL")
    read = found(damaged)
    assert [each.title for each in read.events] == ["Good"]
    assert "left out: 1" in read.gaps[0]
    known = damaged.replace("Customized Time Zone", "W. Europe Standard Time")
    assert starts(known) == ["02 10:00", "12 10:00"]


@pytest.mark.parametrize(
    ("start", "end", "more"),
    [
        (";TZID=Asia/Tokyo:20270201", ";TZID=Asia/Tokyo:20270203", []),
        (";VALUE=DATE;TZID=Nowhere:20270201", ";VALUE=DATE:20270203", []),
        (";VALUE=DATE:20270201T000000", ";VALUE=DATE:20270203T000000", []),
        (";VALUE=DATE:20270201", ":20270202T235959", []),
        (":20270131T230000Z", ":20270202T230000Z", ["X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"]),
        (
            ";TZID=Pacific Standard Time:20270201T000000",
            ";TZID=Pacific Standard Time:20270203T000000",
            ["X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"],
        ),
    ],
)
def test_all_day_stays_all_day(start, end, more):
    [read] = found(vcalendar(event(f"DTSTART{start}", f"DTEND{end}", *more))).events
    assert (read.all_day, read.busy) == (True, False)
    assert (read.start, read.end) == (FEBRUARY.start, FEBRUARY.start + timedelta(days=2))


def test_an_all_day_mark_that_another_program_left_behind_means_nothing():
    times = "DTSTART:20270202T090000Z", "DTEND:20270202T100000Z"
    assert starts(vcalendar(event(*times, "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"))) == ["02 10:00"]


def test_an_all_day_series_stays_so_with_exceptions_that_are_given_as_times():
    series = event("DTSTART:20270201", "RRULE:FREQ=DAILY;COUNT=3", "EXDATE:20270201T230000Z")
    moved = event("DTSTART:20270205", "RECURRENCE-ID:20270202T230000Z")
    assert starts(vcalendar(series, moved)) == ["01 00:00", "05 00:00"]


@pytest.mark.parametrize(
    ("start", "until"),
    [
        (";TZID=America/New_York:20270201T100000", "20270215"),
        (";TZID=America/New_York:20270201T100000", "20270215T150000Z"),
        (":20270201T100000", "20270215T090000Z"),
        (":20270201T100000Z", "20270215"),
        (";VALUE=DATE:20270201", "20270214T230000Z"),
        (";VALUE=DATE:20270201", "20270221T235959Z"),
        (";VALUE=DATE:20270201", "20270222T045959Z"),
    ],
)
def test_a_series_ends_with_its_last_occurrence(start, until):
    read = starts(vcalendar(event(f"DTSTART{start}", f"RRULE:UNTIL={until};FREQ=WEEKLY")))
    assert [each[:2] for each in read] == ["01", "08", "15"]


@pytest.mark.parametrize(
    "rule",
    [
        "MINUTELY",
        f"HOURLY;BYMINUTE={MINUTES}",
        f"DAILY;BYMINUTE={MINUTES}",
        f"YEARLY;BYDAY=MO,TU;BYHOUR=1,2,3;BYMINUTE={MINUTES};BYSECOND={MINUTES}",
        "DAILY;BYMONTH=2;BYMONTHDAY=30",
        "WEEKLY;BYSETPOS=2",
        "MONTHLY;INTERVAL=12;BYMONTH=7",
        "YEARLY;BYMONTH=4;BYMONTHDAY=31",
        "HOURLY;INTERVAL=168;BYDAY=TU",
        "MINUTELY;BYSETPOS=2",
        "SECONDLY;BYSETPOS=2",
    ],
)
def test_a_rule_that_gives_too_much_or_nothing_is_refused(rule):
    read = found(vcalendar(event("DTSTART:20200106T100000Z", f"RRULE:FREQ={rule}"), GOOD))
    assert [each.title for each in read.events] == ["Good"]
    assert read.gaps[0].startswith("Events that repeat too often or never, left out: 1.")


@pytest.mark.parametrize(
    ("start", "rule", "count"),
    [
        ("20270201", "MINUTELY;INTERVAL=15;COUNT=6", 6),
        ("20270201", "MINUTELY;INTERVAL=1440", 28),
        ("20200101", "HOURLY;INTERVAL=8", 84),
        ("16040210", "YEARLY", 1),
        ("20270201", "WEEKLY;BYDAY=MO, TU;X-OWN=1;", 8),
    ],
)
def test_an_unusual_rule_with_few_occurrences_is_read(start, rule, count):
    document = vcalendar(event(f"DTSTART:{start}T000000", f"RRULE:FREQ={rule}"))
    assert len(starts(document)) == count


@pytest.mark.parametrize(
    "block",
    [
        event("DTSTART:20270202T100000").removesuffix("END:VEVENT\r\n"),
        event("DTSTART:20270202T100000", "BEGIN:VALARM", "TRIGGER:soon", "no line", "END:VALARM"),
        event("BEGIN:VALARM", "ACTION:DISPLAY", "DURATION:P9D", "DTSTART:20270202T100000"),
        event("DTSTART:20270202T100000", "END:VALARM"),
        event("DTSTART:20270202T100000", "CREATED:00001231T000000Z", "SEQUENCE:x", "RRULE:"),
        event("DTSTART:20270202T100000") + "BEGIN:VTODO\r\nDUE:never\r\n",
        "no line\r\nX-WR-TIMEZONE:\r\nBEGIN:VTIMEZONE\r\n" + event("DTSTART:2027-02-02T10:00:00"),
    ],
)
def test_damage_that_costs_nothing_is_passed_over(block):
    assert starts(vcalendar(block, GOOD)) == ["02 10:00", "12 10:00"]
    assert starts(vcalendar(GOOD, block)) == ["02 10:00", "12 10:00"]


@pytest.mark.parametrize(
    ("block", "shown", "said"),
    [
        (event("DTSTART:20270202T100000").removeprefix("BEGIN:VEVENT\r\n"), 0, "left out: 1"),
        (event("DTSTART:20270202T100000", "RRULE:FREQ=OFTEN"), 0, "left out: 1"),
        (event("DTSTART:20270202T100000", "DTEND:later"), 1, "may be wrong: 1"),
        (event("DTSTART:20270202T100000", "RRULE:FREQ=WEEKLY", "EXDATE:x"), 4, "may be wrong: 1"),
        (event("DTSTART:20270202T100000", "RRULE:FREQ=WEEKLY") + event("DTSTART:x"), 4, "out: 1"),
    ],
)
def test_what_damage_costs_is_said(block, shown, said):
    read = found(vcalendar(GOOD, block))
    assert [each.title for each in read.events] == ["Good", *"A" * shown]
    [gap] = read.gaps
    assert said in gap


def test_a_line_that_makes_no_sense_is_marked_unless_it_goes_on_with_the_notes():
    block = event("DTSTART:20270202T100000", "DESCRIPTION:Bring", "a towel")
    [whole], [damaged] = (
        found(vcalendar(each)).events for each in (block, block.replace("DESCRIPTION", "LOCATION"))
    )
    assert (whole.notes, whole.damaged) == ("Bring\na towel", False)
    assert (damaged.place, damaged.damaged) == ("Bring", True)


def test_a_file_that_breaks_off_keeps_its_whole_events():
    read = found(vcalendar(GOOD, event("DTSTART:20270202T100000"))[:-30])
    assert [each.title for each in read.events] == ["Good"]
    assert "breaks off" in read.gaps[0]


def test_a_damaged_object_hides_no_other_and_is_not_saved_without_its_line():
    assert len(found("<html>", vcalendar(GOOD)).events) == 1
    with pytest.raises(UserError, match="damaged"):
        ical_edits.parse(vcalendar(event("DTSTART:20270202T100000", "EXDATE:x")))


def test_events_that_share_a_uid_are_all_there_but_an_outdated_copy_is_not():
    first, second = (event(f"DTSTART:202702{day}T100000") for day in ("02", "03"))
    assert starts(vcalendar(first, second, second)) == ["02 10:00", "03 10:00"]
    assert starts(vcalendar(first, event("DTSTART:20270204T100000", "SEQUENCE:1"))) == ["04 10:00"]
