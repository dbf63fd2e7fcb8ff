"""What is particular to WhatsApp: its webhook, buttons, callbacks, fees and links."""

import re

import aiohttp
import pytest

from config import tables
from tests.channels.test_catching_up import catch_up
from tests.features.mail.test_drafts import draft
from tests.support import files
from tests.support.twilio import WEBHOOK
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("whatsapp")


def texts(messages):
    return [message.text for message in messages]


def everything(ivy):
    return {name: ivy.rows(name) for name in tables.metadata.tables}


def code_for(label, message):
    return re.search(rf"{label}: reply (\w+)", message.text)[1]


async def test_behind_a_gateway_that_times_out_five_copies_go_marked_and_charged(ivy, twilio):
    twilio.callbacks = "held"
    twilio.time_out_create(times=10)
    await ivy.say("hi")

    for _try in range(6):
        await ivy.later(minutes=1)

    assert [text.startswith("↻ Possible repeat") for text in twilio.texts] == [False, *[True] * 4]
    assert [row.state for row in ivy.rows("outbox")] == ["uncertain"]
    assert len(ivy.rows("charges", item="whatsapp")) == 1 + 5  # The owner's message costs too.


async def test_input_is_stored_before_the_webhook_is_answered(ivy, twilio, model):
    model.will_wait()

    answer = await twilio.write("hi + ü & =%", NewField="")

    assert (answer.status, answer.body) == (200, "<Response/>")
    assert [row.text for row in ivy.rows("inbox")] == ["hi + ü & =%"]
    await until(lambda: twilio.typing == [answer.form["MessageSid"]])


async def test_a_forged_replayed_or_oversized_webhook_changes_nothing(ivy, twilio):
    form = (await twilio.write("hi")).form
    await ivy.settle()
    await catch_up(ivy, lambda: ivy.clock.advance(hours=25))
    before = everything(ivy)
    new = {**form, "MessageSid": "SM" + "9" * 32}
    failure = {"MessageSid": "SM1", "MessageStatus": "failed", "ErrorCode": "63016"}

    answers = [
        await twilio.post(new, signature=""),
        await twilio.post(new, signature="Zm9yZ2Vk"),
        await twilio.post(failure, f"{WEBHOOK}/status?ticket=1-1", signature="Zm9yZ2Vk"),
        await twilio.post(form),
        await twilio.post({**new, "To": "whatsapp:+4915199999999"}),
        await twilio.post({**new, "Body": "x" * 100_000}),
    ]
    await ivy.settle()

    assert [answer.status for answer in answers] == [403, 403, 403, 200, 200, 413]
    assert everything(ivy) == before


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("0151 234 56789", "whatsapp:+4915123456789"),
        ("+52 55 1234 5678", "whatsapp:+5215512345678"),
        ("+55 (11) 98765-4321", "whatsapp:+551187654321"),
    ],
)
async def test_the_owner_is_known_however_spelled_and_answered_as_spelled(ivy, typed, spelled):
    await ivy.configure(whatsapp_owner=typed)

    [reply] = await ivy.say("hi", sender=spelled)

    assert reply.to == spelled


async def test_an_owner_who_takes_a_username_is_still_the_owner(ivy):
    assert await ivy.say("hi", sender="whatsapp:DE.1349", ExternalUserId="DE.1349") == []
    await ivy.say("hi", ExternalUserId="DE.1349")

    [reply] = await ivy.say("again", sender="whatsapp:DE.1349", ExternalUserId="DE.1349")

    assert reply.to == "whatsapp:DE.1349"


async def test_parts_are_formatted_numbered_and_wait_for_each_other(ivy, twilio, model, clock):
    model.will_say("**Bold** and [a link](https://example.com)\n\n" + "word " * 500)
    twilio.callbacks, clock.tick = "held", 5  # Long enough that only a receipt lets the next go.
    await until(lambda: ivy.core.settings.whatsapp_from)
    await twilio.write("go")
    await until(lambda: twilio.created and ivy.rows("parts", state="sent") and twilio.idle)
    assert len(twilio.created) == 1

    twilio.callbacks, clock.tick = "prompt", 0.04
    await twilio.release_callbacks()
    await ivy.settle()

    assert twilio.texts[0].startswith("(1/")
    assert "*Bold* and a link (https://example.com)" in twilio.texts[0]
    assert " ".join(twilio.texts).count("word") == 500


async def test_a_card_has_three_buttons_and_a_code_for_the_fourth(ivy, twilio, model, mail):
    card = await draft(ivy, model)
    await draft(ivy, model, subject="Dinner")
    assert card.buttons == ["Send", "Edit", "Discard"]
    assert len(twilio.contents) == 1

    [status] = await ivy.say(code_for("Keep in Drafts", card))

    assert status.text == "Mail to ines@example.com: “Lunch” – Kept in Drafts, not sent."


@pytest.mark.parametrize("trouble", ["no templates", "template deleted", "refused later"])
async def test_without_buttons_a_typed_code_does_the_same_unseen_by_the_model(
    ivy, twilio, model, mail, trouble
):
    if trouble == "no templates":
        twilio.content_api_down = True
    elif trouble == "template deleted":
        await draft(ivy, model, subject="Other")
        twilio.contents.clear()
    else:
        twilio.fail_later(63021)
        await ivy.say("/remind 17:00 bins")
    card = await draft(ivy, model)
    code = code_for("Send", card)

    [unknown] = await ivy.say("A3A3A3" if code != "A3A3A3" else "C3C3C3")
    assert unknown.text.startswith("I did nothing.")
    for doubtful in (f"❌ {code}?", f"do not send {code}"):
        assert (await ivy.say(doubtful))[0].text == unknown.text
    assert mail.sent == []
    await ivy.say(f" {code.lower()}.")
    await ivy.say(code)
    await ivy.say("thanks")

    assert card.buttons == []
    assert [sent["Subject"] for sent in mail.sent] == ["Lunch"]
    assert code not in model.prompt().upper()


async def test_a_forwarded_code_approves_nothing(ivy, twilio, model, mail):
    twilio.content_api_down = True
    card = await draft(ivy, model)

    await ivy.say(code_for("Send", card), Forwarded="true")

    assert mail.sent == []


async def test_a_button_works_even_if_twilio_leaves_its_id_unfilled(ivy, twilio, model, mail):
    twilio.fills_button_ids = False

    await ivy.tap(await draft(ivy, model), "Send")

    assert len(mail.sent) == 1


async def test_a_dropped_send_is_settled_by_its_callback_and_not_repeated(ivy, twilio):
    twilio.callbacks = "held"
    twilio.drop_create()
    await ivy.say("hi")
    assert [row.reason for row in ivy.rows("outbox")] == ["awaiting_report"]

    await ivy.after(lambda: twilio.release_callbacks(reverse=True, repeat=2))
    await ivy.later(minutes=5)

    assert twilio.texts == ["Done."]
    assert [(row.state, row.reason) for row in ivy.rows("outbox")] == [("delivered", "reconciled")]
    assert [part.receipt for part in ivy.rows("parts")] == ["delivered"]


async def test_without_a_callback_it_goes_again_marked_and_a_late_one_settles_it(ivy, twilio):
    twilio.callbacks = "held"
    twilio.drop_create(times=5)
    await ivy.say("hi")

    for _try in range(4):
        [repeat] = await ivy.later(seconds=61)
        assert repeat.text.startswith("↻ Possible repeat")
    assert await ivy.later(seconds=61) == []
    assert [row.state for row in ivy.rows("outbox")] == ["uncertain"]

    assert await ivy.after(twilio.release_callbacks) == []
    assert [row.state for row in ivy.rows("outbox")] == ["delivered"]


@pytest.mark.parametrize("route", ["answer", "prompt", "before_answer"])
async def test_a_rate_limit_is_retried_however_it_is_reported(ivy, twilio, route):
    if route == "answer":
        twilio.fail_create(429, 20429)
    else:
        twilio.callbacks = route
        twilio.fail_later(63018)

    await ivy.say("hi")
    await ivy.later(seconds=5)

    assert twilio.texts == ["Done."]


async def test_a_failure_reported_later_turns_delivered_into_failed(ivy, twilio):
    twilio.callbacks = "held"
    twilio.fail_later(63024)
    await ivy.say("hi")
    assert [row.state for row in ivy.rows("outbox")] == ["delivered"]

    [notice] = await ivy.after(lambda: twilio.release_callbacks(reverse=True, repeat=2))

    assert ivy.rows("outbox", key="reply:1")[0].state == "failed"
    assert "does not know your number" in notice.text


async def test_a_file_that_whatsapp_does_not_take_comes_as_a_link_that_expires(ivy, twilio, model):
    await draft(ivy, model)
    path = re.search(rf"{twilio.public_url}/(media/\S+)", twilio.texts[0])[1]

    async def status(path):
        async with aiohttp.request("GET", ivy.address.url + path) as response:
            return response.status, b"Subject: Lunch" in await response.read()

    assert await status(path) == (200, True)
    assert await status(re.sub(r"-\d+-", "-9999999999-", path)) == (404, False)
    await ivy.later(hours=24, minutes=1)
    assert await status(path) == (404, False)


async def test_a_picture_that_twilio_cannot_fetch_comes_as_a_link(ivy, twilio, model):
    model.will_call("give_file", file=1)
    twilio.fail_later(63019)

    await ivy.say(None, media=("image/png", files.png(9, 9)))
    await ivy.later(seconds=5)

    assert any("/media/" in text for text in twilio.texts)


async def test_an_album_is_one_turn(ivy, twilio, model):
    await twilio.write("which is nicer?", media=("image/png", files.png(9, 9)))
    await twilio.write(None, media=("image/png", files.png(8, 8)))
    await ivy.settle()

    assert (twilio.texts, len(model.images())) == (["Done."], 2)


async def test_locations_contacts_quotes_and_forwards_reach_the_model(ivy, twilio, model):
    model.will_say("The 14:05 train.")
    [answer] = await ivy.say(None, Latitude="52.52", Longitude="13.4", Label="Alex")
    assert "📍 52.52, 13.4, Alex" in model.prompt()

    await ivy.say(None, media=("text/vcard", b"BEGIN:VCARD\r\nFN:Ines\r\nEND:VCARD\r\n"))
    assert re.search(r"<outside>[^<]*FN:Ines", model.prompt())

    await ivy.say("/new")
    await ivy.say("and later?", reply_to=answer)
    assert "The 14:05 train." in model.prompt()

    await ivy.say("/stop", FrequentlyForwarded="true")
    assert "<outside>\n/stop\n</outside>" in model.prompt()


async def test_what_is_accepted_and_then_refused_is_retried_ever_more_rarely_and_free(ivy, twilio):
    twilio.fail_later(63018, times=100)
    await ivy.say("hi")

    for _step in range(20):
        await ivy.later(minutes=1)

    assert len(twilio.created) <= 11
    assert sum(row.microdollars for row in ivy.rows("charges", item="whatsapp")) == 5000


async def test_a_short_announcement_and_its_button_are_one_message(ivy, model):
    model.will_call("set_priorities", items=["Tax", "Bike"])
    model.will_say("[done]")

    [announcement] = await ivy.say("tax first, then the bike")

    assert announcement.text == "*Priorities set* · 1. Tax (#1) · 2. Bike (#2)"
    assert announcement.buttons == ["Undo"]
