"""The habits of programs that write calendars, in reading and in saving a change."""

from datetime import datetime

import pytest

from bot.features.calendar import ical_edits, listing
from bot.features.calendar.agenda import Agenda
from bot.features.calendar.edit_request import EditRequest
from bot.readers.calendar import as_text
from bot.readers.calendar.ical import Reader
from tests.features.calendar.test_calendar_feeds import BERLIN, FEBRUARY, GOOD, event, starts
from tests.support.agenda import Owner
from tests.support.caldav import Radicale, vcalendar

WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
WINDOWS = ";TZID=W. Europe Standard Time"
TIMES = {"START": "100000", "END": "110000"}


def feed(document):
    reader = Reader("ics1", BERLIN, [], is_export=True)
    read = reader.found([("", document.encode())], FEBRUARY, writable=False)
    assert read.gaps == []
    return read.events


@pytest.mark.parametrize(
    "lines",
    [
        "DTSTART;TZID=Europe/Berlin:20270201T000000 DTEND;TZID=Europe/Berlin:20270203T000000",
        "DTSTART;TZID=Asia/Tokyo:20270201T000000 DTEND;TZID=Asia/Tokyo:20270203T000000",
        "DTSTART:20270201T000000 DTEND:20270202T235959",
        "DTSTART:20270201T000000Z DURATION:P2D",
        "DTSTART:20270131T230000Z DTEND:20270202T230000Z",
        "DTSTART;VALUE=DATE:20270201 DURATION:PT47H59M",
        "DTSTART:20270201T050000Z DTEND:20270203T050000Z X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT:TRUE",
        "DTSTART:20270201 DTEND:20270203 TRANSP:OPAQUE X-MICROSOFT-CDO-BUSYSTATUS:FREE",
    ],
)
def test_whole_days_are_all_day_and_block_no_time(lines):
    [read] = feed(vcalendar(event(*lines.split())))
    assert (read.all_day, read.busy) == (True, False)
    assert (read.start, read.end) == (FEBRUARY.start, FEBRUARY.start.replace(day=3))


def test_a_free_busy_feed_shows_its_busy_times():
    periods = (
        "FREEBUSY:20270201T080000Z/20270201T090000Z,20270202T130000Z/PT30M\r\n"
        "FREEBUSY;FBTYPE=FREE:20270203T080000Z/PT1H\r\n"
    )
    read = feed(f"BEGIN:VCALENDAR\r\nBEGIN:VFREEBUSY\r\n{periods}END:VFREEBUSY\r\nEND:VCALENDAR")
    assert [(f"{each.start:%d %H:%M}-{each.end:%H:%M}", each.busy) for each in read] == [
        ("01 09:00-10:00", True),
        ("02 14:00-14:30", True),
    ]


def test_quoted_printable_text_is_decoded():
    place = "LOCATION;CHARSET=ISO-8859-1;ENCODING=QUOTED-PRINTABLE:B=E4ckerei=0D=0A=\r\nS=FC=DF"
    [read] = feed(vcalendar(event(place, "DTSTART:20270201T100000")))
    assert read.place == "Bäckerei\nSüß"


@pytest.mark.parametrize("end", ["20270201T000000", "20270201T080000", "20270202T060000"])
def test_an_event_that_only_begins_at_midnight_keeps_its_time(end):
    [read] = feed(vcalendar(event("DTSTART:20270201T000000", f"DTEND:{end}")))
    assert not read.all_day


def test_a_list_of_days_blocks_no_time_but_busy_days_among_appointments_do():
    days = [event(f"DTSTART:2027020{n}", "TRANSP:OPAQUE", uid=n) for n in (1, 2, 3)]
    assert [each.busy for each in feed(vcalendar(*days))] == [False] * 3
    assert [each.busy for each in feed(vcalendar(*days, GOOD))] == [True] * 4


async def test_a_google_feed_alone_tells_what_its_owner_declined(ivy, model, home):
    declined = event("DTSTART:20270202T100000Z", "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com")
    home.write("a.ics", vcalendar("X-WR-CALNAME:Me@example.com\r\n", declined))
    await ivy.configure(ics_urls="a.ics")
    listed = await Owner(ivy, model).result("list_events", start="2027-02-02")
    assert "A | declined by the owner" in listed


@pytest.mark.parametrize(
    ("start", "second"),
    [
        (f"{WINDOWS}:20270201T100000", f"{WINDOWS}:20270208T000000"),
        (f"{WINDOWS}:20270201T100000", ":20270207T230000Z"),
        (f"{WINDOWS}:20270201T100000", ";VALUE=DATE:20270208"),
        (":20270201T100000", ":20270208T090000Z"),
    ],
)
def test_an_occurrence_is_found_however_it_is_named(start, second):
    series = f"DTSTART{start}", WEEKLY
    assert starts(vcalendar(event(*series, f"EXDATE{second}"))) == ["01 10:00", "15 10:00"]
    moved = vcalendar(event(*series), event(f"RECURRENCE-ID{second}", "DTSTART:20270209T120000"))
    assert starts(moved) == ["01 10:00", "09 12:00", "15 10:00"]

    named = datetime(2027, 2, 8, 10, tzinfo=BERLIN)
    wish = EditRequest(source="caldav", ref="a", zone=BERLIN.key, occurrence=named, cancel=True)
    edit = ical_edits.edited(moved, wish, BERLIN, FEBRUARY.start)
    assert starts(edit.document) == ["01 10:00", "15 10:00"]


def test_a_change_to_all_later_days_may_name_the_first_by_a_time():
    onward = event("RECURRENCE-ID;RANGE=THISANDFUTURE:20270207T230000Z", "DTSTART:20270209")
    read = starts(vcalendar(event("DTSTART:20270201", WEEKLY), onward))
    assert read == ["01 00:00", "09 00:00", "16 00:00"]


def test_a_day_among_times_takes_its_time_from_the_start():
    [read] = feed(vcalendar(event("DTSTART:20270101T060000", "RDATE;VALUE=DATE:20270203")))
    assert f"{read.start:%d %H:%M}" == "03 06:00"
    [read] = feed(vcalendar(event("DTSTART:20270201T100000", "DTEND;VALUE=DATE:20270201")))
    assert f"{read.start:%d %H:%M} {read.end:%d %H:%M}" == "01 10:00 02 00:00"


def test_numbered_bin_days_with_one_uid_are_all_there():
    days = (
        event(f"DTSTART:2027020{n}", f"SEQUENCE:{n}").replace("SUMMARY:A", f"SUMMARY:{title}")
        for n, title in enumerate(("Bio", "Papier", "Bio"), 1)
    )
    assert [each.title for each in feed(vcalendar(*days))] == ["Bio", "Papier", "Bio"]


@pytest.mark.parametrize(
    ("name", "hour"), [("EST", 16), ("PST", 19), ("CEST", 10), ("Mitteleuropäische Zeit", 10)]
)
def test_a_zone_may_be_named_as_people_do(name, hour):
    document = vcalendar(event(f"DTSTART;TZID={name}:20270702T100000"))
    [read] = as_text.paragraphs(BERLIN, document.encode())
    assert f"2027-07-02 {hour}:00" in read


def test_guests_have_their_names_and_each_their_own_answer():
    document = vcalendar(
        event(
            "DTSTART:20270202T100000Z",
            "ORGANIZER;CN=Nora;EMAIL=nora@example.org:/aMTIz/principal/",
            "ATTENDEE;CN=Müller, Tom;PARTSTAT=TENTATIVE:mailto:tm17@example.org",
            "ATTENDEE;CN=Ines;PARTSTAT=ACCEPTED:invalid:nomail",
            'ATTENDEE;CN="Robert "Bo" Lind";PARTSTAT=DECLINED:invalid:nomail',
        )
    )
    guests = (
        "Müller, Tom <tm17@example.org> (tentative), Ines (accepted), Robert Bo Lind (declined)"
    )
    listed = listing.events(Agenda(feed(document)), FEBRUARY).text
    assert f"organiser Nora <nora@example.org> | attendees {guests}" in listed
    assert guests in next(as_text.paragraphs(BERLIN, document.encode()))


def test_an_event_with_quotes_in_apples_place_can_be_saved():
    place = 'X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-TITLE=Cafe "Eck":geo:52.1,13.1'
    wish = EditRequest(source="caldav", ref="a", zone=BERLIN.key, title="B")
    document = vcalendar(event("DTSTART:20270202T100000Z", place))
    saved = ical_edits.edited(document, wish, BERLIN, FEBRUARY.start).document
    assert "geo:52.1,13.1" in saved.replace("\r\n ", "")


def test_a_file_from_an_indented_template_is_read():
    [read] = feed(vcalendar(GOOD).replace("\n", "\n    "))
    assert read.title == "Good"


async def test_a_changed_occurrence_keeps_all_that_its_series_holds(ivy, model):
    kept = ["CATEGORIES:Sport,Kids", "X-MOZ-GENERATION:3", "BEGIN:VALARM", "TRIGGER:-PT15M"]
    times = (f"DT{n};TZID=America/New_York:20270201T{t}" for n, t in TIMES.items())
    series = event(*times, WEEKLY, *kept, "ACTION:DISPLAY", "DESCRIPTION:Go", "END:VALARM")
    owner = Owner(ivy, model)
    async with Radicale() as server:
        await server.put(series)
        await ivy.configure(**server.settings)

        await owner.moves("2027-02-08", start="an hour later")

        assert await owner.agenda("2027-02-01", "2027-02-28") == [
            "Mon 2027-02-01 16:00-17:00 A",
            "Mon 2027-02-08 17:00-18:00 A",
            "Mon 2027-02-15 16:00-17:00 A",
        ]
        assert [str(server.stored()).count(line) for line in kept] == [2] * 4
