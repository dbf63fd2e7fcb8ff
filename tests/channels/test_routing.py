"""WhatsApp's window, and which channel a message takes."""

from datetime import timedelta

import pytest

from guard import outbox
from guard.payloads import Kind, Message
from tests.features.mail.test_drafts import draft
from tests.support.waiting import until
from tests.support.web import WebClient

TEMPLATE = "Ivy has an update."


def texts(messages):
    return [message.text for message in messages]


async def half_send(ivy, twilio, **fields):
    """The first part arrives, and Twilio refuses the second from then on."""
    twilio.callbacks, tick, ivy.clock.tick = "held", ivy.clock.tick, 0.5
    with ivy.core.write() as tx:
        message = Message(text=f"{'a' * 1000}\n\n{'b' * 1000}")
        outbox.post(tx, "long", Kind.TIMED, message, **fields)
    await until(lambda: any("aaa" in text for text in twilio.texts))
    twilio.fail_create(429, 20429, times=100)
    ivy.clock.tick = tick
    await ivy.after(twilio.release_callbacks)


@pytest.fixture
async def with_template(whatsapp, ivy):
    await ivy.configure(whatsapp_template=whatsapp.approved_template(TEMPLATE))


async def test_the_window_is_open_for_24_hours_and_then_messages_are_held(ivy, whatsapp):
    await ivy.say("hi")

    await ivy.later(hours=23, minutes=59)
    assert texts(await ivy.post(Kind.TIMED, "inside")) == ["inside"]
    await ivy.later(minutes=2)
    await ivy.post(Kind.TIMED, "outside")
    await ivy.restart(days=5)
    assert len(whatsapp.created) == 2

    held, reply = await ivy.say("back")
    assert (held.text, reply.text) == ("outside", "Done.")
    assert texts(await ivy.say("again")) == ["Done."]


async def test_queued_inside_and_sent_outside_is_judged_when_sending(ivy, whatsapp):
    await ivy.say("hi")
    await ivy.later(hours=23, minutes=59)
    whatsapp.fail_create(503, 20503, times=1)
    await ivy.post(Kind.TIMED, "delayed")
    await ivy.restart(minutes=2)

    assert len(whatsapp.created) == 1
    assert [row.reason for row in ivy.rows("outbox", state="held")] == ["window"]


async def test_only_the_owner_on_whatsapp_opens_it(ivy, whatsapp):
    await ivy.post(Kind.TIMED, "one", "two")

    await ivy.say("hello", sender="whatsapp:+4917612345678")
    async with WebClient(ivy.address) as web:
        await web.send("/status")
        await ivy.settle()
        *held, _asked, status = await web.history()
    await ivy.post(Kind.TIMED, "three")

    assert whatsapp.created == []
    assert "WhatsApp: window shut until you write there; waiting: one; two" in status["content"]
    assert [entry["note"] for entry in held] == ["Waiting to be delivered on WhatsApp."] * 2
    digest, status = await ivy.say("/status")
    assert digest.text.startswith("*3 messages were held back*")
    assert "window open until Sat 24 Oct 2026, 12:00" in status.text


async def test_a_half_sent_message_goes_stale_behind_a_shut_window(ivy, whatsapp):
    await ivy.say("hi")
    await half_send(ivy, whatsapp, expires_at=ivy.clock.now() + timedelta(hours=30))

    await ivy.later(hours=25)
    await ivy.later(hours=6)

    assert [(row.state, row.reason) for row in ivy.rows("outbox", key="long")] == [
        ("skipped", "stale")
    ]


async def test_a_tap_opens_it_too(ivy, whatsapp):
    [confirmation] = await ivy.say("/remind in 3 days bins")
    await ivy.later(hours=25)
    await ivy.post(Kind.TIMED, "held")

    assert (await ivy.tap(confirmation, "Undo"))[0].text == "held"


@pytest.mark.usefixtures("with_template")
async def test_one_template_and_then_everything_once_condensed_without_stale_briefings(
    ivy, whatsapp
):
    await ivy.configure(model=None, briefing_morning="09:00")
    await ivy.say("/remind sunday 15:00 bins")
    await ivy.say("/remind monday 15:00 tax")
    await ivy.at("2026-10-24T09:00+02:00")

    sent = []
    for moment in ("25T09:00", "25T15:00", "26T09:00", "26T15:00", "27T09:00"):
        sent += await ivy.at(f"2026-10-{moment}+01:00")
    await ivy.restart()
    assert [(message.text, bool(message.template)) for message in sent] == [(TEMPLATE, True)]

    briefing, _answer = await ivy.say("/reminders")
    assert "Morning briefing – Tue 27 Oct" in briefing.text
    assert [briefing.text.count(f"⏰ {text}") for text in ("bins", "tax")] == [1, 1]
    assert len(await ivy.say("/reminders")) == 1
    assert texts(await ivy.at("2026-10-29T09:00+01:00")) == [TEMPLATE]


@pytest.mark.usefixtures("with_template")
async def test_no_template_in_quiet_hours_for_what_can_wait(ivy):
    await ivy.at("2026-10-24T03:00+02:00")

    assert await ivy.post(Kind.RESULT, "minor") == []
    assert texts(await ivy.later(hours=4)) == [TEMPLATE]


@pytest.mark.usefixtures("with_template")
@pytest.mark.parametrize("route", ["prompt", "before_answer", "held", "answer"])
async def test_63016_takes_the_same_path_and_is_released_once(ivy, whatsapp, route):
    await ivy.say("hi")
    whatsapp.shut_window()
    if route == "answer":
        whatsapp.fail_create(400, 63016)
    else:
        whatsapp.callbacks = route

    await ivy.post(Kind.TIMED, "first")
    whatsapp.callbacks = "prompt"
    await ivy.after(lambda: whatsapp.release_callbacks(repeat=3))
    await ivy.post(Kind.TIMED, "second")

    assert whatsapp.texts == ["Done.", TEMPLATE]
    digest, _reply = await ivy.say("back")
    assert [digest.text.count(word) for word in ("first", "second", "repeat")] == [1, 1, 0]
    assert texts(await ivy.say("again")) == ["Done."]


@pytest.mark.usefixtures("with_template")
async def test_a_template_outlasts_server_errors(ivy, whatsapp):
    whatsapp.fail_create(500, 20500)
    whatsapp.fail_create(504, 20504)
    await ivy.post(Kind.TIMED, "held")

    for _try in range(3):
        await ivy.later(minutes=1)

    assert whatsapp.texts == [TEMPLATE]


async def test_what_expires_during_an_outage_is_not_sent_after_it(ivy, whatsapp):
    await ivy.say("hi")
    whatsapp.fail_create(502, 20502)
    with ivy.core.write() as tx:
        expiry = tx.now + timedelta(minutes=1)
        outbox.post(tx, "brief", Kind.TIMED, Message(text="stale"), expires_at=expiry)
    await ivy.settle()

    assert await ivy.later(minutes=2) == []


async def test_63016_that_comes_after_the_owner_wrote_again_shuts_nothing(ivy, whatsapp):
    await ivy.say("hi")
    whatsapp.shut_window()
    whatsapp.callbacks = "held"
    await ivy.post(Kind.TIMED, "lost at first")
    await ivy.say("back")

    assert texts(await ivy.after(whatsapp.release_callbacks)) == ["lost at first"]


async def test_a_template_that_is_not_approved_is_tried_once_and_reported(ivy, whatsapp):
    await ivy.configure(whatsapp_template=whatsapp.approved_template(TEMPLATE))
    whatsapp.fail_later(63016)
    await ivy.post(Kind.TIMED, "held")
    await ivy.later(hours=1)
    assert len(whatsapp.created) == 1

    digest, _reply = await ivy.say("hi")

    assert "held\n" in digest.text
    assert "rejected the template" in digest.text


async def test_a_lapsed_sandbox_holds_messages_and_is_named(ivy, whatsapp):
    await ivy.say("hi")
    whatsapp.fail_later(63015)
    assert await ivy.post(Kind.TIMED, "pills") == []

    digest, _reply = await ivy.say("joined again")

    assert "pills" in digest.text
    assert "sandbox has lapsed" in digest.text


@pytest.mark.usefixtures("both_phones")
class TestWithTelegramToo:
    async def test_the_preferred_channel_gets_what_nobody_asked_for(self, ivy, telegram):
        await ivy.say("hi")
        assert texts(await ivy.post(Kind.TIMED, "one")) == ["one"]
        await ivy.configure(preferred_channel="Telegram")

        assert await ivy.post(Kind.TIMED, "two") == []
        assert telegram.texts == ["two"]

    async def test_a_shut_window_sends_by_telegram_and_sends_no_template(
        self, ivy, twilio, telegram
    ):
        await ivy.configure(whatsapp_template=twilio.approved_template(TEMPLATE))
        await ivy.post(Kind.TIMED, "never opened")
        await ivy.say("hi")
        twilio.shut_window()

        await ivy.post(Kind.TIMED, "refused with 63016")

        assert telegram.texts == ["never opened", "refused with 63016"]
        assert texts(await ivy.say("back")) == ["Done."]
        assert TEMPLATE not in twilio.texts

    async def test_after_two_minutes_of_outage_the_next_channel_is_used(
        self, ivy, twilio, telegram
    ):
        await ivy.configure(preferred_channel="telegram")
        await ivy.say("hi")
        telegram.fail("sendMessage", 502, times=None)
        await ivy.post(Kind.TIMED, "reminder")
        await ivy.after(lambda: telegram.write("a question"))

        assert await ivy.later(minutes=1) == []
        assert texts(await ivy.later(minutes=2)) == ["reminder"]
        telegram.heal()
        await ivy.later(minutes=2)
        assert telegram.texts == ["Done."]

    async def test_twilios_server_errors_are_such_an_outage(self, ivy, twilio, telegram):
        await ivy.say("hi")
        twilio.fail_create(500, 20500, times=100)
        await ivy.post(Kind.TIMED, "reminder")

        await ivy.later(minutes=3)

        assert telegram.texts == ["reminder"]

    async def test_what_one_channel_refuses_goes_by_the_other(self, ivy, twilio, telegram):
        await ivy.say("hi")
        twilio.fail_later(63024)

        await ivy.post(Kind.TIMED, "reminder")

        assert "reminder" in telegram.texts

    async def test_what_both_refuse_fails_once(self, ivy, twilio, telegram):
        await ivy.say("hi")
        twilio.fail_create(400, 21617)
        telegram.fail("sendMessage", 400, when=lambda call: call["text"] == "odd")

        await ivy.post(Kind.TIMED, "odd")

        assert len(ivy.rows("outbox", state="failed")) == 1

    async def test_a_card_tapped_on_one_channel_is_settled_on_all(self, ivy, model, mail, telegram):
        on_whatsapp = await draft(ivy, model)
        await ivy.after(lambda: telegram.write("/approvals"))

        [status] = await ivy.after(lambda: telegram.tap(telegram.sent[0], "Send"))
        [stale] = await ivy.tap(on_whatsapp, "Send")

        assert status.text.endswith("“Lunch” – ✓ Sent Fri 23 Oct 2026, 12:00.")
        assert stale.text.startswith("That button no longer applies")
        assert (telegram.sent[0].buttons, len(mail.sent)) == ([], 1)

    async def test_with_telegram_broken_a_shut_window_gets_the_template(
        self, ivy, twilio, telegram
    ):
        await ivy.configure(whatsapp_template=twilio.approved_template(TEMPLATE))
        telegram.fail("sendMessage", 401, times=None)

        assert texts(await ivy.post(Kind.TIMED, "pills")) == [TEMPLATE]
        assert await ivy.later(days=4) == []
        await ivy.say("back")
        await ivy.later(minutes=2)

        assert twilio.texts.count("pills") == 1

    async def test_two_limping_channels_repeat_no_part(self, ivy, twilio, telegram):
        await ivy.say("hi")
        telegram.fail("sendMessage", 502, times=None)
        await half_send(ivy, twilio)

        for _minute in range(6):
            await ivy.later(minutes=2)

        assert sum("aaa" in text for text in twilio.texts) == 1

    async def test_an_outage_that_begins_with_a_doubtful_send_still_ends_in_a_detour(
        self, ivy, telegram
    ):
        await ivy.configure(preferred_channel="telegram")
        await ivy.say("hi")
        telegram.drop("sendMessage")
        telegram.fail("sendMessage", 502, times=None)
        await ivy.post(Kind.TIMED, "pills")

        [repeat] = await ivy.later(minutes=16)

        assert repeat.text == "↻ Possible repeat: the first try may have reached you.\n\npills"
