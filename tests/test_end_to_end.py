"""The started `ivy` process, with its own Redis and worker, on the system's clock."""

import inspect
from datetime import UTC, datetime, timedelta

import pytest

from config import env_file, instance
from tests.support.telegram import Telegram
from tests.support.twilio import Twilio
from tests.support.waiting import until


@pytest.fixture
async def telegram():
    async with Telegram() as server:
        yield server


@pytest.fixture(params=["telegram", "whatsapp"])
async def phone(request, settled_home, telegram):
    if request.param == "telegram":
        yield telegram
        return
    async with Twilio() as twilio:
        twilio.proxy_to = lambda: instance.address(settled_home).url
        env_file.update(settled_home, {**twilio.settings, "IVY_TELEGRAM_TOKEN": None})
        yield twilio


async def done(action):
    if inspect.isawaitable(action):
        await action


async def arrival(phone, words):
    return await until(lambda: next((m for m in phone.sent if words in m.text), None))


def zone_where_it_is_morning():
    offset = (9 - datetime.now(UTC).hour + 12) % 24 - 12
    return f"Etc/GMT{-offset:+}", timedelta(hours=offset)


async def test_a_day_with_ivy(settled_home, process, phone, model, mail_server):
    zone, offset = zone_where_it_is_morning()
    env_file.update(settled_home, {**mail_server.settings, "IVY_TIMEZONE": zone})
    await process.start()

    model.will_say("Hello Sam.")
    await done(phone.write("hi"))
    await arrival(phone, "Hello Sam.")

    model.will_call("draft_email", to="ines@example.com", subject="Lunch", body="Noon?")
    model.will_say("Have a look.")
    await done(phone.write("Ask Ines about lunch"))
    card = await until(lambda: next((m for m in phone.sent if "Send" in m.buttons), None))
    await arrival(phone, "Have a look.")
    await until(mail_server.drafts)

    assert await process.interrupt() == 0
    assert process.survivors() == set()
    await process.start()
    assert mail_server.sent == []

    await done(phone.tap(card, "Send"))
    await done(phone.tap(card, "Send"))
    await arrival(phone, "That button no longer applies")
    await arrival(phone, "✓ Sent")

    await done(phone.write("/remind in 2 seconds stretch"))
    await arrival(phone, "⏰ stretch")

    # The clock, the command line and the chat all ask for the same briefing.
    due = (datetime.now(UTC) + timedelta(seconds=65)).replace(second=0, microsecond=0)
    env_file.update(settled_home, {"IVY_BRIEFING_MORNING": f"{due + offset:%H:%M}"})
    wording = model.will_wait()
    model.will_say("A quiet day.")
    await until(lambda: wording.reached, timeout=120)
    assert await process.run("brief", "morning") == (0, "Morning briefing: on its way.\n")
    await done(phone.write("/brief morning"))
    await arrival(phone, "Morning briefing: on its way.")
    wording.open()
    briefing = await arrival(phone, "☀️")
    await done(phone.write("/brief morning"))
    await arrival(phone, "Morning briefing: already sent")

    assert await process.interrupt() == 0
    assert briefing.text.endswith("A quiet day.")
    assert sum(text.startswith("☀️") for text in phone.texts) == 1
    assert [mail["Subject"] for mail in mail_server.sent] == ["Lunch"]
    assert len(model.requests) == 4
    assert process.survivors() == set()
    assert "Traceback" not in process.output


async def test_kill_9_in_the_model_call_and_between_tool_and_reply(
    settled_home, process, telegram, model
):
    deciding = model.will_wait()
    model.will_call("set_reminder", text="bins", in_minutes=90)
    replying = model.will_wait()
    model.will_say("Anything else?")
    telegram.write("remind me about the bins")

    await process.start()
    await until(lambda: deciding.reached)
    await process.kill()
    orphans = process.survivors()
    await process.start()
    await until(lambda: replying.reached)
    await arrival(telegram, "⏰ Reminder set")
    assert len(orphans) == 2
    assert orphans.isdisjoint(process.survivors())
    await process.kill()
    await process.start()
    await arrival(telegram, "Anything else?")

    assert await process.interrupt() == 0
    unmarked = [text for text in telegram.texts if not text.startswith("↻ Possible repeat")]
    assert [text[:20] for text in unmarked] == ["⏰ Reminder set: bins", "Anything else?"]
    assert process.survivors() == set()
