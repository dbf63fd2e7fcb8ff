"""Feeds for the morning briefing."""

from datetime import timedelta

import pytest

from bot.features.web import feeds
from tests.support.site import Site

ATOM = """\ufeff<?xml version="1.0" encoding="utf-8"?>\r
<feed xmlns="http://www.w3.org/2005/Atom"><title>Café</title><entry>\r
<title type="html">&lt;b&gt;Grüße&lt;/b&gt; &amp;amp; [more](x)</title><link href="/a b"/>\r
<updated>2026-10-23T08:00:00+02:00</updated></entry></feed>"""


@pytest.fixture
async def site(ivy):
    async with Site() as site:
        await ivy.configure(**site.settings)
        yield site


async def test_the_morning_has_the_newest_items_of_the_last_day(ivy, site, clock):
    ages = (5, 30, 1, -48, 3, 9)
    items = [(f"Age {n}", f"https://news.test/{n}", clock.now() - timedelta(hours=n)) for n in ages]
    await ivy.configure(feeds=f"{site.feed('/rss', 'News', *items)}, {site.serve('/atom', ATOM)}")

    [section] = await feeds.for_briefing(ivy.core, evening=False)

    assert section.lines == [
        *(f"News: Age {n} <https://news.test/{n}>" for n in (1, 3, 5)),
        rf"Café: Grüße & \[more\](x) <{site.origin}/a%20b>",
    ]
    assert section.more == "…and 1 more."
    assert await feeds.for_briefing(ivy.core, evening=True) == []


async def test_there_is_no_section_without_feeds_or_news(ivy, site, clock):
    assert await feeds.for_briefing(ivy.core, evening=False) == []

    await ivy.configure(feeds=site.feed("/", "News", ("Old", "/", clock.now() - timedelta(days=2))))
    assert await feeds.for_briefing(ivy.core, evening=False) == []


async def test_each_failed_feed_is_named(ivy, site, tmp_path):
    (tmp_path / "local.xml").write_text(ATOM)
    undated = '<rss version="2.0"><channel><item><title>A</title></item></channel></rss>'
    causes = {
        f"{site.origin}/gone?token=private": "status 404",
        site.page("/page", "No feed"): "no readable RSS",
        site.serve("/path", str(tmp_path / "local.xml")): "no readable RSS",
        site.serve("/cut", '<rss version="2.0"><channel><tit'): "no readable RSS",
        site.serve("/undated", undated): "no dates",
    }
    await ivy.configure(feeds=",".join(causes))

    [section] = await feeds.for_briefing(ivy.core, evening=False)

    for number, (line, cause) in enumerate(zip(section.lines, causes.values(), strict=True), 1):
        assert f"feed {number} (127.0.0.1)" in line
        assert cause in line
        assert "token" not in line
