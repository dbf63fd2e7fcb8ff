"""The started `ivy` process, with its own Redis and worker, on the system's clock."""

import asyncio
import inspect
import re
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from bot.features.team import shared_settings
from bot.startup import attach_core
from bot.system import instance
from bot.system.children import Child
from config import env_file
from config.clock import SystemClock
from config.home import Home
from tests.support.process import FROM_CHECKOUT, IvyProcess
from tests.support.team import reject, will_delegate
from tests.support.telegram import Telegram
from tests.support.twilio import Twilio
from tests.support.waiting import free_port, until


@pytest.fixture
async def telegram():
    async with Telegram() as server:
        yield server


@pytest.fixture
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
    return await until(lambda: next((m for m in phone.sent if words in m.text), None), 150)


def zone_where_it_is_morning():
    offset = (9 - datetime.now(UTC).hour + 12) % 24 - 12
    return f"Etc/GMT{-offset:+}", timedelta(hours=offset)


@pytest.mark.parametrize(
    ("phone", "database"), [("telegram", "sqlite"), ("whatsapp", "postgres")], indirect=["phone"]
)
async def test_a_day_with_ivy(settled_home, process, cold, phone, model, mail_server):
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
    model.will_say('{"greeting": "Good morning, Sam."}')
    await until(lambda: wording.reached, timeout=120)
    assert await process.run("brief", "morning") == (0, "Morning briefing: on its way.\n")
    await done(phone.write("/brief morning"))
    await arrival(phone, "Morning briefing: on its way.")
    wording.open()
    briefing = await arrival(phone, "☀️")
    await done(phone.write("/brief morning"))
    await arrival(phone, "Morning briefing: already sent")

    assert await process.interrupt() == 0
    assert "\n\nGood morning, Sam.\n\n" in briefing.text
    assert sum(text.startswith("☀️") for text in phone.texts) == 1
    assert [mail["Subject"] for mail in mail_server.sent] == ["Lunch"]
    assert len(model.requests) == 4
    assert process.survivors() == set()
    assert "Traceback" not in process.output


@pytest.mark.databases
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
    assert len(orphans) == 1  # Redis.
    assert orphans.isdisjoint(process.survivors())
    await process.kill()
    await process.start()
    await arrival(telegram, "Anything else?")

    assert await process.interrupt() == 0
    unmarked = [text for text in telegram.texts if not text.startswith("↻ Possible repeat")]
    assert [text[:20] for text in unmarked] == ["⏰ Reminder set: bins", "Anything else?"]
    assert process.survivors() == set()


class Worker(IvyProcess):
    def _link(self):
        """It prints none, but names Ivy once it has joined her."""
        return re.search(r"Ivy", self.output)


@pytest.fixture
async def redis_url(redis_installed, tmp_path):
    (folder := Home(tmp_path / "redis")).prepare()
    program, port = shutil.which("valkey-server") or "redis-server", str(free_port())
    command = [program, "--bind", "127.0.0.1", "--port", port, "--save", ""]
    server = asyncio.create_task(Child(folder, "redis", command).keep_running())
    yield f"redis://127.0.0.1:{port}"
    server.cancel()
    await asyncio.wait([server])


def rules_of(core):
    with core.read() as tx:
        return shared_settings.published(tx).variables


async def test_a_worker_with_an_empty_home_completes_a_reviewed_task_by_ivys_rules(
    settled_home, postgres_url, redis_url, process, telegram, model, tmp_path
):
    storage = {"IVY_DATABASE_URL": postgres_url, "IVY_REDIS_URL": redis_url}
    own = {"IVY_TASK_WORKERS": "0", "IVY_LANGUAGE": "de", "IVY_SEARCH_PROVIDER": "duckduckgo"}
    env_file.update(settled_home, storage | own)
    models = {k: v for k, v in env_file.read(settled_home).items() if k.startswith("IVY_MODEL")}
    (empty := tmp_path / "elsewhere" / "home").mkdir(parents=True)
    pix = will_delegate(model)
    pix.will_call("write_file", path="tea.txt", text="80 °C")
    pix.will_say("Brew it hot.")
    model.agent("Ada").will_say(reject("Name the temperature."))
    pix.will_say("Brew at 80 °C.")
    telegram.write("Go")
    await process.start()

    command = (*FROM_CHECKOUT, "worker")
    async with Worker(empty, command, **storage, **models) as worker:
        await worker.start()
        assert "IVY_SEARCH_PROVIDER" in worker.output
        assert "#1, Pix: abgenommen" in (await arrival(telegram, "Brew at 80 °C.")).text
        await until(lambda: ("tea.txt", "80 °C".encode()) in [m.document for m in telegram.sent])

        calls = len(pix.requests)
        thinking = model.will_wait()
        will_delegate(model)
        telegram.write("Again")
        await until(lambda: thinking.reached)
        with closing(attach_core(settled_home, SystemClock())) as core:
            env_file.update(settled_home, {"IVY_BUDGET_DAILY_TOKENS": "1", "IVY_LANGUAGE": "en"})
            await until(lambda: rules_of(core)["IVY_LANGUAGE"] == "en")
        thinking.open()
        assert "Task #2, Pix: failed" in (await arrival(telegram, "#2, Pix")).text
        assert len(pix.requests) == calls

        assert await worker.interrupt() == 0
        assert "Traceback" not in worker.output + process.output
    assert list(empty.iterdir()) == []
