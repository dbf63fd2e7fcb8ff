"""Connecting web search and feeds."""

from bot.features.web import feeds, search
from bot.system.setup import Connection, Dialog, Field, Step, removing
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from guard.text import literal


def search_step(tx: Tx) -> Step:
    settings = tx.settings
    labels = {
        "duckduckgo": _("DuckDuckGo (no key; it may block servers)"),
        "searxng": _("SearXNG (your own instance)"),
        "brave": _("Brave Search (needs a key)"),
        "off": _("No search"),
    }
    present = settings.search_provider
    instance = settings.search_url if present == "searxng" else None
    fields = [
        Field(
            "IVY_SEARCH_PROVIDER",
            _("Search provider"),
            "duckduckgo" if present == "off" else present,
            options=labels,
        ),
        Field("IVY_SEARCH_URL", _("Address of the instance"), instance, only_for=["searxng"]),
        Field("IVY_SEARCH_KEY", _("Key"), settings.search_key, "secret", only_for=["brave"]),
    ]
    connection = Connection(labels[present], removing(*(each.name for each in fields)))
    connections = [] if present == "off" else [connection]
    summary = _("Look things up on the web")
    return Step(
        "search",
        _("Web search"),
        _connect_search,
        fields,
        summary,
        connections,
        question=_("Set up web search and feeds?"),
        part_of="web",
    )


async def _connect_search(dialog: Dialog) -> None:
    provider = dialog.ask("IVY_SEARCH_PROVIDER")
    wanted: dict[str, str | None] = {"IVY_SEARCH_PROVIDER": provider}
    if provider != dialog.core.settings.search_provider:
        wanted |= removing("IVY_SEARCH_URL", "IVY_SEARCH_KEY")
    if provider == "searxng":
        wanted |= dialog.setting("IVY_SEARCH_URL")
    if provider == "brave":
        wanted |= dialog.secret("IVY_SEARCH_KEY")
    settings = dialog.candidate(wanted)
    if provider != "off" and settings.search_provider != "off":
        if not await search.search("weather", settings):
            raise UserError(_("A test search found nothing. Check the provider's settings."))
        dialog.say(_("✓ A test search works."))
    dialog.save(wanted)


def feeds_step(tx: Tx) -> Step:
    settings = tx.settings
    question = _("Feeds for the morning briefing (addresses with commas between, or off)")
    field = Field("IVY_FEEDS", question, ", ".join(settings.feeds) or None)
    connections = [
        Connection(url, {field.name: ",".join(it for it in settings.feeds if it != url) or None})
        for url in settings.feeds
    ]
    summary = _("News in the morning briefing")
    return Step("feeds", _("Feeds"), _connect_feeds, [field], summary, connections, part_of="web")


async def _connect_feeds(dialog: Dialog) -> None:
    typed = dialog.ask("IVY_FEEDS", "off")
    wanted = {"IVY_FEEDS": None if typed.lower() == "off" else typed}
    settings = dialog.candidate(wanted)
    for url in settings.feeds:
        try:
            await feeds.read(url, settings.allowed_hosts)
        except UserError as error:
            raise UserError(f"{literal(url)}: {error}") from None
        dialog.say(f"✓ {url}")
    dialog.save(wanted)
