"""`ivy setup calendar` at a real terminal."""

import aiohttp
import pytest
from yarl import URL

from config import env_file
from tests.support.caldav import Radicale, vcalendar
from tests.support.google import Google
from tests.support.terminal import Terminal


async def test_caldav_is_saved_once_the_login_works(home):
    async with Radicale() as server, Terminal(home.path, "setup", "calendar") as terminal:
        await server.add_calendar("work")
        for password in ("wrong", server.password):
            await terminal.answer("Which calendar", "4")
            await terminal.answer("Server address", server.url)
            await terminal.answer("Login name", server.user)
            await terminal.answer("Password", password)
            if password == "wrong":
                await terminal.expect("login was refused")
                await terminal.answer("Try again", "yes")
        await terminal.answer("Where do new events go", "2")
        assert await terminal.status() == 0
    assert env_file.read(home)["IVY_CALDAV_URL"].endswith("/work/")


async def test_a_feed_is_added_to_those_there_are(home):
    home.write("new.ics", vcalendar())
    env_file.update(home, {"IVY_ICS_URLS": "old.ics"})
    async with Terminal(home.path, "setup", "calendar") as terminal:
        await terminal.answer("Which calendar", "6")
        await terminal.answer("ICS address or the", "new.ics")
        assert await terminal.status() == 0
    assert env_file.read(home)["IVY_ICS_URLS"] == "old.ics,new.ics"


@pytest.mark.parametrize("browser_is_here", [True, False])
async def test_google_signs_in_with_or_without_a_browser(home, browser_is_here):
    async with Google() as google:
        env_file.update(home, {"IVY_GOOGLE_API_URL": google.origin})
        async with Terminal(home.path, "setup", "calendar") as terminal:
            await terminal.answer("Which calendar", "google")
            await terminal.expect("seven days")
            await terminal.answer("Client ID", google.client_id)
            await terminal.answer("Client secret", google.client_secret)
            await terminal.answer("Calendar ID", "")
            asked = URL((await terminal.expect(r"(https://accounts\S+)\s"))[1]).query
            google.challenge = asked["code_challenge"]
            back = URL(asked["redirect_uri"]).with_query(state=asked["state"], code=google.code)
            if browser_is_here:
                async with aiohttp.request("GET", back) as page:
                    assert "close this page" in await page.text()
            else:
                await terminal.answer("Paste", str(back))
            assert await terminal.status() == 0
    assert env_file.read(home)["IVY_GOOGLE_REFRESH_TOKEN"] == google.refresh_token
