"""Guests of an event on a CalDAV server without scheduling: plain Radicale, with real mail."""

import icalendar
import pytest

from tests.support.agenda import Owner
from tests.support.caldav import Proxy, Radicale, vevent

ZONE = "TZID=Europe/Berlin"
MEETING = (
    "ORGANIZER:mailto:owner@example.com",
    "ATTENDEE;PARTSTAT=ACCEPTED:mailto:owner@example.com",
    "ATTENDEE;PARTSTAT=ACCEPTED:mailto:ines@example.com",
)
WEEKLY = "Weekly", "20261017T0900", "20261017T1000", "RRULE:FREQ=WEEKLY;COUNT=4"
LUNCH = {"title": "Mittagessen für 2", "start": "monday 12:00", "invite": "ines@example.com"}


@pytest.fixture
def owner(ivy, model):
    return Owner(ivy, model)


@pytest.fixture
async def radicale(ivy):
    async with Radicale() as server:
        await ivy.configure(**server.settings)
        yield server


def read(message):
    """The method and the events of an iMIP mail."""
    text, part = message.iter_parts()
    calendar = icalendar.Calendar.from_ical(part.get_content())
    assert message.get_content_type() == "multipart/alternative"
    assert (text.get_content_type(), part.get_content_type()) == ("text/plain", "text/calendar")
    assert (part.get_param("method"), part.get_content_charset()) == (calendar["METHOD"], "utf-8")
    assert not calendar.get_missing_tzids()
    assert not calendar.walk("VALARM")
    assert all({"UID", "DTSTAMP", "ORGANIZER"} <= set(each) for each in calendar.events)
    return calendar["METHOD"], *calendar.events


async def test_an_invitation_its_update_and_its_cancellation_go_by_mail(ivy, owner, radicale, mail):
    card = await owner.asks("create_event", **LUNCH)
    assert mail.sent == []
    assert await ivy.tap(card, "Save and notify") == []
    moving = await owner.asks("change_event", id=await owner.id_on("monday"), start="13:00")
    await ivy.tap(moving, "Save and notify")
    [stored] = radicale.stored()
    cancelling = await owner.asks("cancel_event", id=await owner.id_on("monday"))
    await ivy.tap(cancelling, "Cancel and notify")

    assert mail.envelopes == [["ines@example.com"]] * 3
    methods, events = zip(*map(read, mail.sent), strict=True)
    assert methods == ("REQUEST", "REQUEST", "CANCEL")
    assert [(each.sequence, each.start.hour) for each in events] == [(0, 12), (1, 13), (2, 13)]
    assert all(f"UID:{each.uid}" in stored for each in events)
    assert (events[0]["SUMMARY"], events[0]["ORGANIZER"]) == (
        LUNCH["title"],
        f"mailto:{mail.address}",
    )
    assert f"Mail to ines@example.com: “{mail.sent[0]['Subject']}”" in card.text
    assert card.text.endswith("✓ Done, and sent by mail.")
    assert (len(mail.filed()), mail.drafts()) == (3, [])


@pytest.mark.parametrize("sending", ["not connected", "off"])
async def test_without_mail_the_card_says_that_nobody_is_told(
    ivy, owner, radicale, mail_server, sending
):
    if sending == "off":
        await ivy.configure(**mail_server.settings, mail_send="off")

    card = await owner.asks("create_event", **LUNCH)

    assert "Nobody will be told" in card.text
    assert "reaches" not in card.text
    assert card.buttons == ["Save", "Discard"]
    [added] = await ivy.tap(card, "Save")
    assert len(radicale.stored()) == 1
    await ivy.tap(added, "Undo")
    assert radicale.stored() == []


async def test_a_server_that_schedules_is_not_doubled_by_mail(ivy, owner, radicale, mail):
    async with Proxy(radicale) as proxy:
        await ivy.configure(**proxy.settings)
        card = await owner.asks("create_event", **LUNCH)
        proxy.schedules = True

        [again] = await ivy.tap(card, "Save and notify")
        assert "By mail" not in again.text
        await ivy.tap(again, "Save and notify")

    assert (len(radicale.stored()), mail.sent) == (1, [])


async def test_guests_whom_a_scheduling_server_leaves_out_get_a_mail(ivy, owner, radicale, mail):
    bo = "ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:bo@example.org"
    boss = "ORGANIZER;SCHEDULE-AGENT=CLIENT:mailto:boss@example.com"
    await radicale.put(vevent("Mixed", "20261026T0900", "20261026T1000", *MEETING, bo))
    await radicale.put(vevent("Bare", "20261027T0900", "20261027T1000", MEETING[2]))
    await radicale.put(vevent("Theirs", "20261028T0900", "20261028T1000", boss, *MEETING[1:]))
    async with Proxy(radicale, schedules=True) as proxy:
        await ivy.configure(**proxy.settings)
        for day in ("monday", "tuesday", "wednesday"):
            card = await owner.asks("cancel_event", id=await owner.id_on(day))
            assert await ivy.tap(card, "Cancel and notify") == []

    assert mail.envelopes == [["bo@example.org"], ["ines@example.com"], ["boss@example.com"]]
    assert not any("SCHEDULE-AGENT" in read(each)[1].to_ical().decode() for each in mail.sent)


async def test_without_mail_the_card_names_whom_the_server_leaves_out(ivy, owner, radicale):
    bo = "ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:bo@example.org"
    await radicale.put(vevent("Mixed", "20261026T0900", "20261026T1000", *MEETING, bo))
    async with Proxy(radicale, schedules=True) as proxy:
        await ivy.configure(**proxy.settings)

        card = await owner.asks("change_event", id=await owner.id_on("monday"), start="11:00")

    assert "This reaches: ines@example.com\n⚠️ Not told: bo@example.org." in card.text


async def test_the_texts_that_the_earlier_half_sends_are_on_the_card(ivy, owner, radicale, mail):
    await radicale.put(vevent(*WEEKLY, *MEETING, "DESCRIPTION:Old agenda"))

    picked = await owner.id_on("31 October")
    card = await owner.asks("change_event", id=picked, series=True, notes="New agenda")
    await ivy.tap(card, "Save and notify")

    sent = [read(each)[1]["DESCRIPTION"] for each in mail.sent]
    assert [notes for notes in sent if notes in card.text] == ["Old agenda", "New agenda"]


async def test_a_card_that_counted_on_the_server_says_that_nobody_was_told(ivy, owner, radicale):
    async with Proxy(radicale, schedules=True) as proxy:
        await ivy.configure(**proxy.settings)
        card = await owner.asks("create_event", **LUNCH)
        proxy.schedules = False

        [told] = await ivy.tap(card, "Save and notify")

    assert "tell ines@example.com yourself" in told.text


async def test_a_split_ends_the_old_series_and_invites_to_the_new(ivy, owner, radicale, mail):
    alarm = "BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:x", "TRIGGER:-PT5M", "END:VALARM"
    await radicale.put(vevent(*WEEKLY, *MEETING, "X-PRIVATE:mine", *alarm))

    picked = await owner.id_on("31 October")
    card = await owner.asks("change_event", id=picked, series=True, start="wednesday")
    await ivy.tap(card, "Save and notify")

    assert mail.envelopes == [["ines@example.com"]] * 2
    (_, old), (_, new) = map(read, mail.sent)
    assert (old.uid, old.sequence) == ("Weekly", 1)
    assert old["RRULE"].to_ical() == b"FREQ=WEEKLY;UNTIL=20261024T070000Z"
    assert (f"{new.start:%d %H:%M}", new["RRULE"]["COUNT"]) == ("28 09:00", [2])
    assert [each.params["PARTSTAT"] for each in new["ATTENDEE"]] == ["ACCEPTED", "NEEDS-ACTION"]
    assert new.uid != old.uid
    assert "X-PRIVATE" not in new


async def test_guests_hear_only_of_their_own_occurrences(ivy, owner, radicale, mail):
    once = f"RECURRENCE-ID;{ZONE}:20261031T090000", "ATTENDEE:mailto:bo@example.org"
    await radicale.put(
        vevent(*WEEKLY, *MEETING),
        vevent("Weekly", "20261031T0900", "20261031T1000", *MEETING, *once),
    )

    card = await owner.asks("cancel_event", id=await owner.id_on("7 November"))
    await ivy.tap(card, "Cancel and notify")

    [(method, event)] = map(read, mail.sent)
    assert (mail.envelopes, "bo@example.org" in card.text) == ([["ines@example.com"]], False)
    assert (method, event["RECURRENCE-ID"].dt.day, event.sequence) == ("CANCEL", 7, 1)

    card = await owner.asks(
        "change_event", id=await owner.id_on("tomorrow"), series=True, place="B"
    )
    await ivy.tap(card, "Save and notify")
    [to_bo] = [
        each for each in mail.sent if each["To"] == "bo@example.org" and "Inv" in each["Subject"]
    ]
    _method, only = read(to_bo)
    assert (only["RECURRENCE-ID"].dt.day, only["LOCATION"]) == (31, "B")


async def test_cancelling_anothers_event_declines_to_its_organiser_alone(
    ivy, owner, radicale, mail
):
    theirs = "ORGANIZER:mailto:boss@example.com", "SEQUENCE:3", *MEETING[1:]
    await radicale.put(vevent("Review", "20261026T0900", "20261026T1000", *theirs))

    card = await owner.asks("cancel_event", id=await owner.id_on("monday"))
    await ivy.tap(card, "Cancel and notify")

    [(method, reply)] = map(read, mail.sent)
    assert (mail.envelopes, method, reply.sequence) == ([["boss@example.com"]], "REPLY", 3)
    assert (reply["ATTENDEE"], reply["ATTENDEE"].params["PARTSTAT"]) == (
        "mailto:owner@example.com",
        "DECLINED",
    )


async def test_each_refusal_of_anothers_series_repeats_its_version(ivy, owner, radicale, mail):
    theirs = "ORGANIZER:mailto:boss@example.com", "SEQUENCE:3", *MEETING[1:]
    await radicale.put(vevent(*WEEKLY, *theirs))

    for day, series in (("tomorrow", False), ("7 November", True)):
        card = await owner.asks("cancel_event", id=await owner.id_on(day), series=series)
        await ivy.tap(card, "Cancel and notify")

    replies = [read(each)[1] for each in mail.sent]
    meant = [
        (each["RECURRENCE-ID"].dt.day, each["RECURRENCE-ID"].params.get("RANGE"))
        for each in replies
    ]
    assert meant == [(24, None), (7, "THISANDFUTURE")]
    assert [each.sequence for each in replies] == [3, 3]
    assert await owner.agenda() == ["Sat 2026-10-31 09:00-10:00 Weekly"]


async def test_a_doubtful_invitation_is_put_to_the_owner(ivy, owner, radicale, mail):
    card = await owner.asks("create_event", **LUNCH)
    mail.drop_after_data = True

    [again] = await ivy.tap(card, "Save and notify")
    mail.drop_after_data = False
    await ivy.restart(minutes=5)

    assert "may have gone out" in again.text
    assert card.text.endswith("A mail may or may not have gone out.")
    assert (len(radicale.stored()), len(mail.sent)) == (1, 1)
    await ivy.tap(again, "Send")
    assert [each["Message-ID"] for each in mail.sent] == [mail.sent[0]["Message-ID"]] * 2


async def test_an_invitation_waits_for_the_mail_server_and_goes_once(ivy, owner, radicale, mail):
    card = await owner.asks("create_event", **LUNCH)
    await mail.stop_smtp()
    await ivy.tap(card, "Save and notify")
    assert card.text.endswith("Sending the mail…")

    await mail.start_smtp()
    await ivy.restart(minutes=5)

    assert (len(radicale.stored()), len(mail.sent)) == (1, 1)


async def test_two_cards_for_one_change_send_one_mail(ivy, owner, radicale, mail):
    await radicale.put(vevent("Review", "20261026T0900", "20261026T1000", *MEETING))
    move = {"id": await owner.id_on("monday"), "start": "11:00"}
    first = await owner.asks("change_event", **move)
    await ivy.later(minutes=1)
    second = await owner.asks("change_event", **move)

    for card in (first, second):
        await ivy.tap(card, "Save and notify")

    assert len(mail.sent) == 1


async def test_no_mail_goes_out_for_a_change_that_was_not_saved(ivy, owner, radicale, mail):
    await radicale.put(vevent("Review", "20261026T0900", "20261026T1000", *MEETING))
    card = await owner.asks("change_event", id=await owner.id_on("monday"), start="11:00")
    await radicale.put(vevent("Review", "20261026T0900", "20261026T1000", *MEETING, "LOCATION:B"))

    [again] = await ivy.tap(card, "Save and notify")
    assert mail.sent == []
    await ivy.tap(again, "Save and notify")

    assert [read(each)[1]["LOCATION"] for each in mail.sent] == ["B"]
