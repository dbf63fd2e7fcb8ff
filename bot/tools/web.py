"""Tools for reading and searching the web."""

from datetime import datetime, timedelta

from bot.agent import runs
from bot.agent.tool import Call, CallOutcome, Reading, Risk, Tool, tool
from bot.pipeline.wording import PAGE, as_outside
from bot.tools.paging import page_of
from bot.web import addresses, pages, queries, search
from config.errors import Problem
from config.i18n import _
from guard import links
from guard.text import verbatim

_KEPT_FOR = timedelta(minutes=10)
MOST_PER_TURN = 8
_MOST_KEPT = 3
_long_pages: dict[str, tuple[datetime, pages.Page]] = {}
"""Reading on makes no second request, so it needs no second tap."""


@tool(risk=Risk.READ)
async def read_page(call: Call, url: str, page: int = 1) -> Reading:
    """Read a web page or PDF."""
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    now = call.run.core.clock.now()
    kept = _long_pages.get(url)
    if page > 1 and kept and now - kept[0] < _KEPT_FOR:
        found = kept[1]
    else:
        found = await _fetch(call, url)
        _long_pages.pop(url, None)
        if len(found.text) > PAGE:
            _long_pages[url] = now, found
        for oldest in list(_long_pages)[:-_MOST_KEPT]:
            del _long_pages[oldest]
    return page_of(call, found.text, page, PAGE, found.links)


async def _fetch(call: Call, url: str) -> pages.Page:
    address = addresses.parse(url)
    with call.run.core.read() as tx:
        vouched_for = links.is_vouched_for(tx, url)
        calls = runs.receipt(tx, call.run.id).tools
    # A request that was answered with an error has been made all the same.
    tried = sum(name == call.tool and outcome != CallOutcome.CHANGED for name, outcome in calls)
    if tried >= MOST_PER_TURN:  # The choice and order of links can carry a message too.
        raise Problem(f"At most {MOST_PER_TURN} pages in a turn. Answer with what you have.")
    if not vouched_for:  # Even looking up its host would tell somebody what it says.
        queries.refuse_private(str(address), tx.settings)
        why = _("I wrote this address myself. Its server learns everything in it.")
        call.tap_if_tainted(_("🌐 Open this address?"), f"{verbatim(str(address))}\n\n{why}")
    return await pages.read(address, tx.settings.allowed_hosts)


@tool(risk=Risk.READ, needs=lambda settings: settings.search_provider != "off")
async def search_web(call: Call, query: str) -> Reading:
    """Search the web."""
    settings = call.run.core.settings
    asked = queries.screened(query, settings)
    if not (results := await search.search(asked, settings)):
        return Reading("The search found nothing.", outside=False)
    text = "\n\n".join(f"{each.title}\n{each.url}\n{each.snippet}".strip() for each in results)
    found = [each.url for each in results if not queries.echoes(each.url, asked)]
    return Reading(as_outside(text), outside=True, links=found)


TOOLS: tuple[Tool, ...] = (read_page, search_web)
