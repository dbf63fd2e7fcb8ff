"""Tools for reading and searching the web. No request depends on a tainted choice."""

from dataclasses import replace
from typing import Any

from bot.agent import transcript
from bot.agent.cards import traces
from bot.agent.cards.traces import ItemKind, Origin
from bot.agent.fence import as_outside
from bot.agent.handles import Handle
from bot.agent.outside import paging, symmetry
from bot.agent.outside.paging import Wanted, Words, view_of
from bot.agent.tool import Agents, Call, Reading, Risk, tool
from bot.agent.transcript import stamp
from bot.features.web import copies, queries, search, typed
from bot.features.web.copies import Copy
from config.i18n import _
from guard.text import verbatim

PRIVATE_PAGE = Handle("a page on the owner's own network")
_LINKS_NEED_A_TAP = "[Opening a link from this page needs the owner's tap.]"
# It names no tool, or it would be taken for a planted instruction.
_AFTER_A_SEARCH = (
    "[You can read these pages at once. Any other link or search needs the owner's tap, so answer "
    "from these if you can.]"
)
_NOT_FETCHED = " NOT FETCHED, so you cannot read it"
_SEARCHED_ALREADY = (
    "Not searched: the results above are all that the owner's words ask for. Answer from them if "
    "you can. A search in new words needs the owner's tap."
)


def _host(arguments: str, result: str) -> str:
    """Return the host that a step's calls have read, if there was only one."""
    links = (item.value for item in traces.in_text(arguments) if item.kind == ItemKind.LINK)
    hosts = {link.partition("/")[0] for link in links}
    return hosts.pop() if len(hosts) == 1 else ""


@tool(risk=Risk.READ, agents=Agents.ALL, origin=Origin.WEB, source=_host)
async def read_page(
    call: Call, url: str, page: int = 1, find: Words = "", part: Words = ""
) -> Reading:
    """Read a web page or PDF, without JavaScript or login."""
    wanted = Wanted(page or 1, find, part)
    copy = await _copy_of(call, url, wanted)
    reading = await view_of(call, await copy.text(), wanted)
    if copy.answer:
        reading = await paging.with_pictures(call, reading, copy.answer.content)
    lines = [reading.text]
    if copy.run_id != call.run.id:
        with call.run.core.read() as tx:
            lines.append(f"[As it was on {stamp(tx, copy.at)}.]")
    if call.private and "](http" in reading.text:
        lines.append(_LINKS_NEED_A_TAP)
    handles = [PRIVATE_PAGE] if copy.answer and copy.answer.is_private else []
    return replace(reading, text="\n".join(lines), handles=handles)


async def _copy_of(call: Call, url: str, wanted: Wanted) -> Copy:
    with call.run.core.read() as tx:
        owners = typed.addresses_in(call.owners_words(tx))
    own = next((each for each in owners if typed.is_same_page(each, url)), None)
    is_guarded = call.tainted and call.private
    if own and (is_guarded or call.in_clean_step):
        url = own  # The model's spelling could carry a message.
    needs_test = is_guarded and owners != [own]  # So could its choice among several.
    address = typed.parse(url)

    def same(other: Any) -> bool:
        theirs = Wanted(other.page or 1, other.find, other.part)
        return typed.is_same_page(other.url, url) and theirs == wanted

    copy = copies.find(call.run.core, address)
    if copy and copy.run_id == call.run.id and (copy.answer or not call.approved):
        return copy  # Even a failure stands, or the number of requests could carry a message.
    reads_on = wanted.page > 1 or (wanted.part.strip() and not own)
    if copy and copy.answer and (reads_on or needs_test):
        if not reads_on and not copy.is_search_result:
            call.prefer_clean(same=same)  # The owner may want to know what it says now.
        return copy
    if not own:
        queries.refuse_private(str(address), call.run.core.settings)
    if needs_test:  # Even looking up its host would tell somebody what it says.
        call.prefer_clean(same=same)  # A clean search may leave a copy, for the second try.
        why = _("Opening it sends the whole address to its server.")
        details = f"{verbatim(str(address))}\n\n{why}"
        call.tap_if_tainted(_("🌐 Open this address?"), details, same=same)
    return await copies.fetch_page(call.run, address, or_http=not typed.has_scheme(url))


@tool(
    risk=Risk.READ,
    needs=lambda settings: settings.search_provider != "off",
    agents=Agents.ALL,
    origin=Origin.WEB,
)
async def search_web(call: Call, query: str) -> Reading:
    """Search the web: 8 results. Make all searches in one step."""
    settings = call.run.core.settings
    asked = queries.screened(query, settings)
    if call.tainted and call.private:
        call.prefer_clean()
        if _is_another_wording(call):
            return Reading(_SEARCHED_ALREADY, outside=False)
    call.tap_if_tainted(_("🔎 Search the web for this?"), verbatim(asked))
    if not (results := await search.search(asked, settings)):
        return Reading("The search found nothing.", outside=False)
    urls = [each.url for each in results]
    # All are fetched, so that the model's choice among them reaches no server.
    ready = await copies.fetch_results(call.run, urls) if call.private else urls
    listed = (
        f"{each.title}\n{each.url}{'' if each.url in ready else _NOT_FETCHED}\n{each.snippet}"
        for each in results
    )
    text = as_outside("\n\n".join(each.strip() for each in listed))
    return Reading(f"{text}\n{_AFTER_A_SEARCH}" if call.private else text, outside=True)


def _is_another_wording(call: Call) -> bool:
    """True if this step has already been given every search that the owner's words ask for."""
    with call.run.core.read() as tx:
        steps = transcript.of_run(tx, call.run.id)
        clean = [each for step in transcript.clean_steps(tx, steps) for each in step.calls]
    if any(each.name == call.tool and symmetry.unknown_in(each) for each in clean):
        return False
    marks = (result.data or {} for result in steps[-1].results)
    return any(each.get("stands_for") and each.get("tool") == call.tool for each in marks)
