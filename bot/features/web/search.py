"""Search through the provider that the owner chose."""

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from yarl import URL

from bot.features.web import fetch, pages, queries
from bot.system import http
from config.errors import UserError
from config.i18n import _
from config.settings import Settings, secret
from config.text import storable
from guard.credentials import CredentialRefused

MOST_RESULTS = 8

_DUCKDUCKGO = "https://html.duckduckgo.com/html/"
_BRAVE = "https://api.search.brave.com/res/v1/web/search"


@dataclass(frozen=True)
class Result:
    title: str
    url: str
    snippet: str


async def search(query: str, settings: Settings) -> list[Result]:
    """Return the results, which are empty only if the provider says that it found nothing."""
    provider = {"duckduckgo": _duckduckgo, "searxng": _searxng, "brave": _brave}
    asked = queries.screened(query, settings)
    try:
        results = await provider[settings.search_provider](asked, settings)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _unintelligible() from None
    usable = (each for each in results if each.url.startswith(("http://", "https://")))
    return list(usable)[:MOST_RESULTS]


async def _duckduckgo(query: str, settings: Settings) -> list[Result]:
    url = URL(str(settings.search_url or _DUCKDUCKGO))
    answer = await _ask(url, {"Referer": _DUCKDUCKGO}, {"q": query, "b": ""})
    if answer.status in (202, 403) or b'id="challenge-form"' in answer.content:
        raise UserError(
            _(
                "DuckDuckGo blocks me or wants a captcha. "
                "Try later, or pick another provider with `ivy setup web`."
            )
        )
    found = await pages.parse("duckduckgo", _successful(answer))
    if found is None:
        raise _unintelligible()
    return [_result(each, "snippet") for each in found]


async def _searxng(query: str, settings: Settings) -> list[Result]:
    if not settings.search_url:
        raise UserError(_("SearXNG needs the address of an instance in IVY_SEARCH_URL."))
    url = URL(str(settings.search_url))
    url = url.with_path(f"{url.path.rstrip('/').removesuffix('/search')}/search", keep_query=True)
    answer = await _ask(url.update_query(q=query, format="json"), {"Accept": "application/json"})
    if answer.status == 403:
        raise UserError(_("SearXNG refuses JSON. Add json to search.formats in its settings.yml."))
    body = json.loads(_successful(answer).content)
    if not body["results"] and body.get("unresponsive_engines"):
        raise UserError(_("The engines behind SearXNG are blocked or down. Try again later."))
    return [_result(each, "content") for each in body["results"]]


async def _brave(query: str, settings: Settings) -> list[Result]:
    if not settings.search_key:
        raise UserError(_("Brave Search needs a key in IVY_SEARCH_KEY."))
    url = URL(str(settings.search_url or _BRAVE))
    answer = await _ask(
        url.update_query(q=query, count=MOST_RESULTS, text_decorations="false"),
        {"Accept": "application/json", "X-Subscription-Token": secret(settings.search_key)},
    )
    if answer.status in (401, 403) or (answer.status == 422 and b"TOKEN" in answer.content):
        raise CredentialRefused(
            "search", _("Brave Search does not accept the key. Check IVY_SEARCH_KEY.")
        )
    body = json.loads(_successful(answer).content)
    if body["type"] != "search":
        raise _unintelligible()
    return [_result(each, "description") for each in (body.get("web") or {}).get("results", [])]


async def _ask(
    url: URL, headers: Mapping[str, str], form: Mapping[str, str] | None = None
) -> http.Response:
    """Request the provider, which may be on a private host. Query and key follow no redirect."""
    return await fetch.request(url, [str(url.origin())], headers=headers, form=form)


def _successful(answer: http.Response) -> http.Response:
    if answer.status == 429:
        raise UserError(_("The search provider limits my requests. Try again later."))
    if answer.status != 200:
        text = _("The search provider answers with status {status}. Check `ivy setup web`.")
        raise UserError(text.format(status=answer.status))
    return answer


def _unintelligible() -> UserError:
    return UserError(
        _("The search provider sent no result list; it may block me. Check `ivy setup web`.")
    )


def _result(fields: Mapping[str, Any], snippet: str) -> Result:
    def line(name: str, longest: int) -> str:
        return storable(" ".join(html.unescape(fields.get(name) or "").split()))[:longest]

    url = storable(fields.get("url") or "").strip()
    return Result(line("title", 150), url if len(url) <= 1000 else "", line(snippet, 300))
