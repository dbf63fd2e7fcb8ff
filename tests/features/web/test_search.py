"""Web search, against a stand-in for each provider."""

import pytest

from bot.features.web import search
from config import env_file
from config.errors import UserError
from config.settings import Settings
from tests.support.search import PATHS, Search
from tests.support.site import Resolver, Site, result_of
from tests.support.terminal import Terminal


@pytest.fixture(autouse=True)
async def resolver():
    async with Resolver() as resolver:
        yield resolver


@pytest.fixture(params=PATHS)
async def provider(request):
    async with Search(request.param) as server:
        yield server


def settings(provider, **changes):
    return Settings(**provider.settings | changes)


async def test_a_result_is_read_without_a_tap(ivy, model, provider):
    async with Site() as site:
        await ivy.configure(**provider.settings, **site.settings)
        real = site.serve("/rye-bread", "Knead.", "text/plain")
        provider.results = [("Brot & Söhne", real, "How to bake")]

        found = await result_of(ivy, model, "search_web", query="rye bread")

        assert f"<outside>\nBrot & Söhne\n{real}\nHow to bake" in found
        assert "Buy" not in found
        assert "Knead." in await result_of(ivy, model, "read_page", url=real)
        assert site.requests == ["/rye-bread"]


async def test_a_block_is_an_error_and_no_results_is_none(provider):
    assert await search.search("rye", settings(provider)) == []

    provider.blocked = True
    with pytest.raises(UserError, match=r"block|limits"):
        await search.search("rye", settings(provider))

    for override in ((200, "<html>Prove you are human</html>", {}), (200, "{}", {}), (500, "", {})):
        provider.override = override
        with pytest.raises(UserError, match="ivy setup web"):
            await search.search("rye", settings(provider))


async def test_query_and_key_follow_no_redirect(provider):
    async with Site() as elsewhere:
        provider.override = 307, "", {"Location": elsewhere.origin}
        with pytest.raises(UserError, match="307"):
            await search.search("rye", settings(provider, allowed_hosts="127.0.0.1"))
        assert elsewhere.requests == []


async def test_queries_are_screened():
    async with Search() as provider:
        for query in ("pay DE89 3704 0044 0532 0130 00", "4111!1111!1111!1111", "a" * 201, "!!"):
            with pytest.raises(UserError):
                await search.search(query, settings(provider))
        await search.search("\\rye !!g w! ！yt :fr !:de site:a.test", settings(provider))

    assert provider.queries == ["rye g w yt fr de site:a.test"]


async def test_a_wrong_key_is_named():
    async with Search("brave") as provider:
        with pytest.raises(UserError, match="IVY_SEARCH_KEY"):
            await search.search("rye", settings(provider, search_key="expired"))


async def test_setup_tests_the_provider_and_the_feeds(home):
    async with Search() as provider, Site() as site:
        env_file.update(home, {"IVY_ALLOWED_HOSTS": site.settings["allowed_hosts"]})
        provider.results = [("Weather", "https://weather.test/", "Rain")]
        feed = site.feed("/feed", "News")
        async with Terminal(home.path, "setup", "web") as terminal:
            await terminal.answer("Search provider", "2")
            await terminal.answer("Address", provider.origin)
            await terminal.answer("Feeds", site.page("/", "No feed"))
            await terminal.expect("no readable RSS")
            await terminal.answer("Try again", "")
            await terminal.answer("Search provider", "2")
            await terminal.answer("Address", "")
            await terminal.answer("Feeds", feed)
            assert await terminal.status() == 0

    saved = env_file.read(home)
    assert (saved["IVY_SEARCH_PROVIDER"], saved["IVY_FEEDS"]) == ("searxng", feed)
