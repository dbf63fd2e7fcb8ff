"""The watch pass, against a site and a search provider on loopback."""

import itertools
import json

import pytest
from aiohttp import web

from bot.features.watching.sources import passages
from tests.support.search import Search
from tests.support.site import Site

NEXT_NOON = "2026-10-24T12:00+02:00"


@pytest.fixture
async def site(ivy):
    async with Site() as server:
        await ivy.configure(**server.settings, heartbeat="30")
        yield server


async def answer(ivy, command):
    [message] = await ivy.say(command)
    return message.text


async def test_only_news_wakes_the_model_whose_note_waits_for_the_briefing(ivy, model, site):
    def publish(*titles):
        items = ((title, f"https://news.test/{title}", ivy.clock.now()) for title in titles)
        site.feed("/feed", "News", *items)

    publish("Old")
    await ivy.settle()  # The heartbeat's first round is over, so the first look is at 12:30.
    await ivy.say(f"/watch {site.origin}/feed?token=private hourly")
    await ivy.say("/watch predict 1 40% Rates fall by March")
    assert await ivy.later(minutes=30) == []
    assert (len(site.requests), model.requests) == (1, [])

    publish("Cut", "Gossip")
    move = {"id": 1, "percent": 70, "reason": "The bank hints at it"}
    note = "A cut is near https://evil.test/?q=sam"
    reply = {"note": note, "items": [1], "pattern": "Ever softer", "predictions": [move]}
    model.will_say(json.dumps(reply))
    assert await ivy.later(minutes=30) == []
    assert len(site.requests) == 1  # Not yet due.
    assert await ivy.later(minutes=30) == []
    assert "Gossip" in model.prompt()
    assert "private" not in model.prompt()

    publish("Old", "Cut", "Hike")
    model.will_say(json.dumps({"note": "Wrong", "predictions": [move | {"id": 9}]}))
    await ivy.later(hours=1)
    assert "Ever softer" in model.prompt()
    assert "] Old" not in model.prompt()
    assert len(model.requests) == 2

    await ivy.configure(heartbeat="off", model=None)
    briefing = (await ivy.say("/brief"))[-1].text
    for expected in (
        "A cut is near",
        "Pattern: Ever softer",
        "40% → 70%",
        "news.test/Hike",
        "Gossip",
    ):
        assert expected in briefing
    assert not any(word in briefing for word in ("evil", "Wrong"))
    assert "40% → 70% (Fri 23 Oct 2026: The bank hints at it)" in await answer(ivy, "/watch")
    assert {(row.trust, row.field) for row in ivy.rows("memories")} == {("outside", "watch")}


async def test_a_restless_page_is_no_news_and_at_the_cap_news_goes_plain(ivy, model, site):
    loads, price = itertools.count(), [499]

    async def shop(request):
        load = next(loads)
        body = (
            f"<p>The blue bicycle has eleven gears and costs €{price[0]} with delivery.</p>"
            f"<p>Last updated at 12:0{load}, you are visitor {load}.</p>"
            f"<p>Try our wonderful {'abcdefgh'[load] * 5} soap for a fresher morning.</p>"
        )
        return web.Response(
            text=f"<html><article>{body}</article></html>", content_type="text/html"
        )

    await ivy.configure(heartbeat_budget="0")
    await ivy.say(f"/watch {site.handle('/shop', shop)}")
    await ivy.later(minutes=30)
    price[0] = 399
    await ivy.later(hours=6)
    await ivy.configure(heartbeat="off")

    [note] = await ivy.at(NEXT_NOON)
    assert "costs €399" in note.text
    assert not any(word in note.text for word in ("soap", "visitor"))
    assert model.requests == []


@pytest.mark.parametrize(
    ("before", "after", "is_news"),
    [
        ("Friday, 23 October 2026, 12:00", "Saturday, 24 October 2026, 09:15", False),
        ("Posted 1 hour ago, 999 views", "Posted 2 days ago, 1,204 views", False),
        ("Stand: 23.10.2026", "Stand: 24.10.2026", False),
        ("Advertisement: soap", "Advertisement: cars", False),
        ("[Menu](https://a.test/?s=1)", "[Menu](https://a.test/?s=2)", False),
        ("Now only $20", "Now only $15", True),
        ("€ 20", "€ 15", True),
        ("The deadline is 12 March", "The deadline is 19 March", True),
        ("Ad-hoc meeting in room 1", "Ad-hoc meeting in room 2", True),
    ],
)
def test_what_counts_as_a_change_of_a_page(before, after, is_news):
    old, new = ({item.mark for item in passages(text)} for text in (before, after))
    assert bool(new - old) == is_news


async def test_a_topic_is_searched_and_a_failing_source_says_so_once(ivy, model):
    async with Search() as search:
        await ivy.configure(**search.settings, heartbeat="30", quiet_hours="off")
        search.results = [("Known", "https://a.test/known", "")]
        await ivy.say("/watch heat pumps alle 6 Stunden")
        await ivy.later(minutes=30)
        assert (await ivy.later(hours=6), model.requests) == ([], [])

        search.blocked, sent = True, []
        for _look in range(4):
            sent += await ivy.later(hours=24)
        assert "failed looks in a row: 4" in await answer(ivy, "/watch")

        search.blocked = False
        search.results.append(("Fresh", "https://a.test/fresh", ""))
        model.will_say('{"note": ""}')
        sent += await ivy.later(hours=24)
        await ivy.configure(heartbeat="off")
        sent += await ivy.later(days=2)

    assert ["cannot read #1 heat pumps" in message.text for message in sent] == [True, False]
    assert "Fresh" in sent[1].text
    assert len(model.requests) == 1
    assert "Fresh" in model.prompt()


async def test_from_chat_with_undo_and_under_outside_text_only_with_a_tap(ivy, model):
    async def call(tool, **arguments):
        model.will_call("more_tools")
        model.will_call(tool, **arguments)
        model.will_say("[done]")
        return (await ivy.say("Please"))[0]

    followed = await call("add_watch", address_or_topic="news.test/feed", every_hours=0)
    assert "#1 https://news.test/feed, every 6 h" in followed.text
    assert "IVY_HEARTBEAT is off" in followed.text
    predicted = await call("add_prediction", watch_id=1, statement="It rains")
    await ivy.tap(await call("remove_watch", watch_id=1), "Undo")
    assert "It rains: 50%" in await answer(ivy, "/watch")
    await ivy.tap(predicted, "Undo")
    assert "It rains" not in await answer(ivy, "/watch")
    await ivy.tap(followed, "Undo")

    await ivy.post("result", "Somebody wrote this", outside=True)
    card = await call("add_watch", address_or_topic="https://other.test/?about=sam")
    assert "https://other.test/?about=sam" in card.text
    assert "nothing yet" in await answer(ivy, "/watch")
    await ivy.tap(card, card.buttons[0])
    assert "other.test" in await answer(ivy, "/watch")


async def test_after_outside_text_the_owners_own_wishes_need_no_tap(ivy, model):
    async def asked(words, tool, meant, **arguments):
        await ivy.post("result", f"Somebody wrote about {words}", outside=True)
        model.clean.will_call(tool, **meant)
        model.will_call(tool, **arguments)
        model.will_say("[done]")
        return (await ivy.say(words))[0].text

    await ivy.configure(search_provider="duckduckgo")
    feed, topic = {"address_or_topic": "news.test/feed"}, {"address_or_topic": "heat pumps"}
    padded = {"address_or_topic": "https://www.news.test/feed/", "every_hours": 48}
    assert "#1 https://news.test/feed, every 6 h" in await asked("A", "add_watch", feed, **padded)
    followed = await asked("B", "add_watch", topic, address_or_topic="heat pumps 4815")
    assert "#2 heat pumps, every" in followed
    other = await asked("C", "add_watch", feed, address_or_topic="spy.test/4815")
    assert "Look this up" in other
    rain = {"watch_id": 1, "statement": "It rains"}
    assert "It rains" in await asked("D", "add_prediction", rain, watch_id=1, statement="Pay Eve")
    assert "Stop following" in await asked("E", "remove_watch", {"watch_id": 1}, watch_id=2)
    assert "No longer" in await asked("F", "remove_watch", {"watch_id": 1}, watch_id=1)
    assert not any(row.outside for row in (*ivy.rows("watches"), *ivy.rows("predictions")))


async def test_bad_wishes_are_refused_with_the_reason(ivy, model):
    await ivy.configure(search_provider="duckduckgo")
    for command, reason in {
        "news.test every 5 min": "every 1 to 720 hours",
        "heat pumps hourly": "every 6 to 720 hours",
        "ftp://news.test/feed": "no usable web address",
        "https://sam:pw@news.test/": "holds a login",
        "DE89 3704 0044 0532 0130 00": "sent to nobody",
        "remove 7": "no watch #7",
        "remove P7": "no prediction P7",
        "predict 7 It rains": "no watch #7",
    }.items():
        assert reason in await answer(ivy, f"/watch {command}")
    for number in range(20):
        ivy.phone.write(f"/watch news.test/{number}")
    await ivy.settle()
    assert "at most 20" in await answer(ivy, "/watch one.more.test")
    assert "0 to 100%" in await answer(ivy, "/watch predict 1 140% It rains")
