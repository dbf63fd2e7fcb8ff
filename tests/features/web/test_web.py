"""The web chat's API and its page, the latter in Chromium."""

import asyncio

import aiohttp
import pytest
from playwright.async_api import expect

from guard.payloads import Kind
from tests.support import files
from tests.support.browser import PHONE
from tests.support.waiting import free_port, until
from tests.support.web import WebClient


async def write(page, text):
    await page.get_by_label("Message Ivy").fill(text)
    await page.get_by_label("Message Ivy").press("Enter")


async def test_chat_draft_tap_and_history_in_a_browser(ivy, model, mail, page, telegram):
    model.will_call("draft_email", to="ines@example.com", subject="Lunch", body="Noon?")
    model.will_say("Here is a **draft**.")
    await page.goto(ivy.address.link)
    assert "token" not in page.url

    await write(page, "Ask Ines about lunch")
    await expect(page.locator("strong", has_text="draft").last).to_have_text("draft")
    await page.get_by_role("log").get_by_role("button", name="Send").click()

    await expect(page.get_by_text("✓ Sent Fri 23 Oct 2026")).to_be_visible()
    await page.reload()
    await expect(page.locator("#log article")).to_have_count(3)
    await expect(page.get_by_role("log").get_by_role("button")).to_have_count(0)
    assert (len(mail.sent), telegram.sent) == (1, [])


async def test_hostile_and_wide_text_stays_text_and_fits_a_phone(ivy, model, page):
    hostile = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    table = "|" + "column|" * 12 + "\n|" + "-|" * 12 + "\n|" + "value|" * 12
    model.will_say(
        f"{hostile} [a](javascript:alert(3)) ![b](https://example.com/b.png) {'x' * 300}\n\n{table}"
    )
    await page.goto(ivy.address.link)

    await write(page, hostile)

    await expect(page.locator("#log article").filter(has_text=hostile)).to_have_count(2)
    assert await page.locator("#log :is(img, script, [href^=javascript])").count() == 0
    assert await page.locator("main").evaluate("main => main.scrollWidth") <= PHONE["width"]


async def test_the_page_shows_every_channel_live_and_pages_back(ivy, page):
    await ivy.post(Kind.REPLY, *(f"old {number}" for number in range(60)))
    await page.goto(ivy.address.link)
    await expect(page.locator("#log article")).to_have_count(50)

    await ivy.say("from my phone")
    await expect(page.get_by_text("from my phone")).to_be_in_viewport()
    await page.get_by_role("button", name="Earlier messages").click()

    await expect(page.locator("#log article")).to_have_count(62)
    await expect(page.locator("#log .content").first).to_have_text("old 0")

    [card] = await ivy.say("/forget phone")
    await ivy.tap(card, "Forget")
    await expect(page.get_by_text("from my phone")).to_have_count(0)


async def test_what_is_written_while_ivy_is_down_is_sent_when_she_is_back(ivy, page):
    await ivy.configure(web_port=str(free_port()))
    await ivy.restart()
    await page.goto(ivy.address.link)
    await ivy.stop()

    await write(page, "still there?")
    await expect(page.get_by_text("Not connected.")).to_be_visible()
    await ivy.start()

    await expect(page.locator("#log .content")).to_have_text(["still there?", "Done."])
    await expect(page.locator("#unsent article")).to_have_count(0)


async def test_logging_in_by_hand_the_command_menu_and_a_download(ivy, model, page):
    model.will_call("draft_email", to="ines@example.com", subject="Lunch", body="Noon?")
    await page.goto(ivy.address.url)
    await page.get_by_label("Token").fill(ivy.address.token)
    await page.get_by_role("button", name="Log in").click()

    await page.get_by_label("Message Ivy").fill("/co")
    await page.get_by_role("button", name="/cost").click()
    await expect(page.get_by_label("Message Ivy")).to_have_value("/cost ")
    await write(page, "draft it")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="draft.eml").click()

    assert b"Subject: Lunch" in (await (await download.value).path()).read_bytes()


@pytest.mark.parametrize("path", ["", "?token=wröng", "api/history", "api/events", "api/files/1"])
async def test_nothing_is_shown_without_the_token(ivy, path):
    async with aiohttp.request("GET", ivy.address.url + path) as response:
        assert response.status == 401


async def test_health_needs_no_token_and_the_chat_listens_on_loopback(ivy):
    async with aiohttp.request("GET", f"{ivy.address.url}healthz") as response:
        assert await response.json() == {"ok": True}
    assert ivy.address.url.startswith("http://127.0.0.1:")


async def test_another_sites_page_cannot_write(ivy):
    async with WebClient(ivy.address) as web:
        web.session.headers["Origin"] = "http://127.0.0.1:1"
        assert await web.send("hi") == 403
    assert ivy.rows("inbox") == []


async def test_bad_and_repeated_input_changes_nothing(ivy, model):
    async with WebClient(ivy.address) as web:
        assert await web.send("  ") == 400
        assert await web.send("hi", channel="telegram") == 400
        assert await web.send("x" * 2_000_000) == 413
        await web.send("x" * 40_000)
        await web.send("card:1:0:yes", kind="tap")
        await web.send("nul\0", id="same")
        await web.send("nul\0", id="same")
        await ivy.settle()
        answers = [entry["content"] for entry in await web.history() if entry["from"] == "ivy"]

    assert [answer[:24] for answer in answers] == [
        "That is more than the 32",
        "That button no longer ap",
        "Done.",
    ]
    assert len(model.requests) == 1


async def test_one_conversation_spans_channels_and_answers_go_where_asked(ivy, model, telegram):
    async with WebClient(ivy.address) as web:
        await web.send("I like tea")
        await until(lambda: ivy.rows("outbox", target="web", state="delivered"))

    await ivy.say("what do I like?")

    assert "I like tea" in model.prompt()
    assert telegram.texts == ["Done."]


async def test_files_go_with_their_words_in_one_turn_and_pictures_show(ivy, model, page, tmp_path):
    await page.goto(ivy.address.link)
    (gone := tmp_path / "gone.txt").write_text("Moved since")
    await page.locator("#picker").set_input_files(gone)
    gone.unlink()
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Attach files").click()
    await (await chooser.value).set_files(
        [
            {"name": "<b>.png", "mimeType": "image/png", "buffer": files.png(40, 30)},
            {"name": "lease.pdf", "mimeType": "application/pdf", "buffer": files.pdf("Rent 900")},
        ]
    )
    line_is_free = asyncio.Event()

    async def slowly(route):
        await line_is_free.wait()
        await route.continue_()

    await page.route("**/api/upload?*", slowly)

    await write(page, "what are these?")

    await expect(page.locator("#unsent")).to_contain_text("can no longer be read")
    await expect(page.locator("#unsent")).to_contain_text("what are these?")
    assert "what are these?" in await page.evaluate("localStorage.unsent")
    assert ivy.rows("inbox") == []
    line_is_free.set()
    await expect(page.get_by_text("Done.")).to_be_visible()
    await expect(page.get_by_alt_text("<b>.png")).to_have_js_property("naturalWidth", 40)
    assert (len(model.requests), len(model.images())) == (1, 1)
    assert "Rent 900" in model.prompt()


async def test_a_voice_note_recorded_in_the_browser_is_transcribed(ivy, model, page):
    await ivy.configure(transcription_model="openai/whisper-1")
    model.will_hear("Water the plants")
    await page.goto(ivy.address.link)
    record = page.get_by_role("button", name="Record a voice note")

    asked = await record.evaluate("""(button) => {
        const devices = navigator.mediaDevices, ask = devices.getUserMedia.bind(devices);
        let times = 0;
        devices.getUserMedia = (wish) => (times++, ask(wish));
        button.click();
        button.click();
        return times;
    }""")
    assert asked == 1
    await expect(record).to_have_attribute("aria-pressed", "true")
    await page.evaluate("new Promise((resolve) => setTimeout(resolve, 500))")  # The note's length.
    await record.click()

    await expect(page.get_by_text("🎙 Water the plants")).to_be_visible()
    await expect(page.get_by_text("Done.")).to_be_visible()
    assert "[Voice note, transcribed]\nWater the plants" in model.prompt()
