"""Logging in to the control room, and the hosts and origins that it accepts."""

import re

import aiohttp
import pytest
from playwright.async_api import expect
from yarl import URL

from bot.admin.console import auth
from bot.admin.console.server import PAGES
from tests.support.browser import HOSTILE
from tests.support.web import WebClient


@pytest.fixture
async def visitor(ivy):
    jar = aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(ivy.address.url, cookie_jar=jar) as session:
        yield session


async def status(request):
    async with request as response:
        return response.status


async def test_no_page_and_no_action_works_without_the_login(ivy, visitor):
    routes = [route for page in PAGES for route in page.ROUTES]
    assert len(routes) > 15
    for route in routes:
        assert await status(visitor.request(route.method, route.path[1:])) == 401, route.path
    for path in ("command", "tap", "setup", "disconnect"):
        assert await status(visitor.post(path, data={"command": "pause"})) == 401
    unresolved = URL(f"{ivy.address.url}static/../today", encoded=True)
    async with aiohttp.request("GET", unresolved) as response:
        assert response.status in (403, 404)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert await status(visitor.post("login", data=b"token=\xff", headers=form)) == 400
    assert ivy.rows("inbox") == []


async def test_a_form_needs_its_key_its_origin_and_a_known_host(ivy, visitor):
    async with visitor.get(ivy.address.link) as response:
        key = re.search(r'name="key" value="(\w+)"', await response.text())[1]
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    own = {"Origin": ivy.address.url.rstrip("/")}
    form = {"command": "pause", "key": key, "once": "1", "back": "//example.com"}

    assert await status(visitor.post("command", data=form | {"key": "x"}, headers=own)) == 403
    assert await status(visitor.post("command", data=form)) == 403
    foreign = {"Origin": "http://127.0.0.1:1"}
    assert await status(visitor.post("command", data=form, headers=foreign)) == 403
    assert await status(visitor.get("today", headers={"Host": "ivy.example"})) == 421
    for use, answer in (("image", 403), ("document", 200)):
        elsewhere = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": use}
        assert await status(visitor.get(ivy.address.link, headers=elsewhere)) == answer
    assert ivy.rows("inbox") == []

    for _twice in range(2):
        async with visitor.post("command", data=form, headers=own) as response:
            assert str(response.url).startswith(f"{ivy.address.url}?notice=")
    assert [row.text for row in ivy.rows("inbox")] == ["/pause"]
    await ivy.configure(web_names="Ivy.example")
    async with WebClient(ivy.address) as program:
        assert await status(program.session.get("today", headers={"Host": "ivy.example"})) == 200


async def test_guessing_bars_the_door_for_a_while_but_not_to_who_is_inside(ivy, visitor, room):
    for _scrape in range(2 * auth.MOST_WRONG_TOKENS):
        assert await status(visitor.get("metrics", headers={"Authorization": "Bearer 0"})) == 401
    for guess in range(auth.MOST_WRONG_TOKENS // 2):
        await status(visitor.post("login", data={"token": f"guess-{guess}"}))
        await status(visitor.get("api/history", headers={"Authorization": f"Bearer {guess}"}))

    assert await status(visitor.get(ivy.address.link)) == 429
    await room.open("today")
    await room.press("Pause")
    assert "Paused since" in await room.page.locator(".banner").inner_text()
    await room.press("Resume")
    assert await room.page.locator(".banner").count() == 0

    ivy.clock.advance(minutes=5)
    assert await status(visitor.get(ivy.address.link)) == 200
    await room.page.get_by_role("button", name="Log out").click()
    await room.page.get_by_label("Token").fill(HOSTILE)
    await room.page.keyboard.press("Enter")
    await room.page.get_by_text("That token is wrong.").wait_for()
    assert "onerror" not in await room.page.content()


async def test_the_room_works_by_keyboard_and_in_the_dark(room):
    page = room.page
    await room.open("memory")
    colours = "body => [getComputedStyle(body).color, getComputedStyle(body).backgroundColor]"
    light = await page.locator("body").evaluate(colours)
    await page.emulate_media(color_scheme="dark")
    assert not set(light) & set(await page.locator("body").evaluate(colours))

    await page.keyboard.press("Tab")
    await expect(page.get_by_role("link", name="Skip to the page")).to_be_focused()
    for key in ("Enter", "Tab", "x", "Enter"):
        await page.keyboard.press(key)
    await page.get_by_text("No entry matches that.").wait_for()
