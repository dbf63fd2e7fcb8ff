"""The web step of `ivy setup`."""

import asyncio

from bot.cli.dialogue import ask, ask_secret, candidate, choose, save
from bot.web import feeds, search
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.settings import secret


def connect(core: Core) -> None:
    _search(core)
    _feeds(core)


def _search(core: Core) -> None:
    present = core.settings
    labels = {
        "duckduckgo": _("DuckDuckGo (no key; it may block servers)"),
        "searxng": _("SearXNG (your own instance)"),
        "brave": _("Brave Search (needs a key)"),
        "off": _("No search"),
    }
    names = list(labels)
    default = 0 if present.search_provider == "off" else names.index(present.search_provider)
    provider = names[choose(_("Search provider"), list(labels.values()), default)]
    same = provider == present.search_provider  # One provider's key must never reach another.
    url = str(present.search_url or "") if same else ""
    key = secret(present.search_key) if same else ""
    if provider == "searxng":
        url = ask(_("Address of the instance"), url)
    if provider == "brave":
        key = ask_secret(_("Key, or Enter to keep the present one") if key else _("Key")) or key
    changes = {
        "IVY_SEARCH_PROVIDER": provider,
        "IVY_SEARCH_URL": url or None,
        "IVY_SEARCH_KEY": key or None,
    }
    settings = candidate(core, changes)
    if provider != "off" and settings.search_provider != "off":
        if not asyncio.run(search.search("weather", settings)):
            raise Problem(_("A test search found nothing. Check the provider's settings."))
        print(_("✓ A test search works."))
    save(core, changes)


def _feeds(core: Core) -> None:
    question = _("Feeds for the morning briefing (addresses with commas between, or off)")
    typed = ask(question, ", ".join(core.settings.feeds) or "off")
    changes = {"IVY_FEEDS": None if typed.lower() == "off" else typed}
    settings = candidate(core, changes)
    for url in settings.feeds:
        try:
            asyncio.run(feeds.read(url, settings.allowed_hosts))
        except Problem as problem:
            raise Problem(f"{url}: {problem}") from None
        print(f"✓ {url}")
    save(core, changes)
