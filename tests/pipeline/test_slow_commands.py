"""While `/forget` searches, everything else goes on."""

import asyncio
import threading

import pytest

from bot.memory.forgetting import plan, scrub
from bot.system import fresh_reads
from config import database
from tests.memory.test_forgetting import live_in_leeds
from tests.support.traces import traces
from tests.support.waiting import until


class Search:
    """Holds each search until `go_on` is set."""

    def __init__(self, monkeypatch):
        self.begun, self.go_on = threading.Event(), threading.Event()
        real = plan.entries_about

        def held(tx, query):
            assert threading.current_thread() is not threading.main_thread(), "It blocks the loop."
            found = real(tx, query)
            self.begun.set()
            self.go_on.wait()
            return found

        monkeypatch.setattr(plan, "entries_about", held)

    async def has_begun(self):
        await until(self.begun.is_set, timeout=20)


@pytest.fixture
def search(ivy, monkeypatch):
    search = Search(monkeypatch)
    yield search
    search.go_on.set()


async def hears(telegram, words):
    await until(lambda: any(words in text for text in telegram.texts))


async def test_reminders_ring_and_stop_works_during_the_search(ivy, telegram, clock, search):
    await ivy.say("/remind in 5 minutes post to Leeds")
    telegram.write("/forget Leeds")
    await search.has_begun()

    clock.advance(minutes=5)
    await until(lambda: ivy.rows("outbox", key="reminder:1", state="delivered"))
    telegram.write("/stop")
    await hears(telegram, "Stopped.")

    await ivy.after(search.go_on.set)
    assert "Forget this for good?" in (await ivy.say("/forget post"))[0].text
    assert len(ivy.rows("approvals")) == 1


async def test_stop_works_while_the_tool_searches(ivy, model, telegram, search):
    await live_in_leeds(ivy, model)
    model.will_call("more_tools")
    model.will_call("forget", query="Leeds")
    telegram.write("Forget where I live")
    await search.has_begun()

    [stopped] = await ivy.say("/stop")

    assert stopped.text.startswith("Stopped.")
    assert await ivy.after(search.go_on.set) == []


async def test_a_search_that_was_cut_off_is_answered_once_after_the_start(ivy, telegram, search):
    await ivy.say("/remind in 5 hours post to Leeds")
    telegram.write("/forget Leeds")
    await search.has_begun()
    await ivy.stop()
    search.go_on.set()

    [card] = await ivy.after(ivy.start)

    assert "Reminder: post to Leeds" in card.text


async def test_a_command_that_keeps_crashing_is_set_aside(ivy, model, monkeypatch):
    monkeypatch.setattr(fresh_reads, "in_thread", lambda core, read: 1 / 0)

    [told] = await ivy.say("/forget Leeds")

    assert "crashed three times" in told.text
    assert [each.text for each in await ivy.say("Hello")] == ["Done."]


@pytest.mark.databases("sqlite")
async def test_the_rewrite_of_the_database_lets_other_writes_go_first(core, monkeypatch):
    rewrite, begun, outcomes = database.rewrite, threading.Event(), []

    def held(engine, give_up):
        def wait_for_a_write():
            begun.set()
            return not outcomes and any(iter(give_up, None))

        outcomes.append(rewrite(engine, wait_for_a_write))
        return outcomes[-1]

    monkeypatch.setattr(database, "rewrite", held)
    monkeypatch.setattr(database, "_STEPS_BETWEEN_CHECKS", 1000)
    with core.write() as tx:
        scrub.request(tx)
    scrubbing = asyncio.create_task(scrub.attempt(core))
    await until(begun.is_set)

    with core.write() as tx:
        tx.set_mark("stop", "now")

    await scrubbing
    assert outcomes == [False, True]


async def test_a_search_shows_nothing_that_was_forgotten_while_it_ran(ivy, model, telegram, search):
    await live_in_leeds(ivy, model)
    search.go_on.set()
    [card] = await ivy.say("/forget Leeds")
    search.go_on.clear()
    search.begun.clear()
    telegram.write("/forget #1")
    await search.has_begun()

    telegram.tap(card, "Forget")
    await until(lambda: ivy.rows("forgettings"))
    await ivy.after(search.go_on.set)

    assert "There is no entry #1. /memory lists them." in telegram.texts
    assert traces(ivy, "leeds") == []
