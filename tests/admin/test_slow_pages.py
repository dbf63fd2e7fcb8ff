"""A page that is slow to render does not hold up a message."""

import asyncio
import threading

import pytest
from sqlalchemy import event

from tests.support.waiting import until
from tests.support.web import WebClient


@pytest.mark.parametrize("path", ["", "today", "audit", "api/history", "api/events", "metrics"])
async def test_a_message_is_answered_while_a_page_waits_for_the_database(ivy, model, path):
    stuck, released = threading.Event(), threading.Event()

    def stall(*details):
        if threading.current_thread().name.startswith("rendering"):
            stuck.set()
            released.wait()

    async def first_line():
        async with WebClient(ivy.address) as web, web.session.get(path) as response:
            return response.status, bool(await response.content.readline())

    event.listen(ivy.core.engine, "after_cursor_execute", stall)
    page = asyncio.create_task(first_line())
    try:
        await until(stuck.is_set)
        model.will_say("Still here.")
        [answer] = await ivy.say("Are you there?")
        assert (answer.text, page.done()) == ("Still here.", False)
    finally:
        released.set()

    assert await page == (200, True)
