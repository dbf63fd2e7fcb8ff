"""The three search providers, refusing what they refuse."""

from html import escape
from urllib.parse import quote

from aiohttp import web

from tests.support.standin import StandIn

PATHS = {"duckduckgo": "/html/", "searxng": "/search", "brave": "/res/v1/web/search"}
CAPTCHA = '<html><form id="challenge-form">Select all squares with a duck</form></html>'
ADVERT = '<div class="result result--ad"><a class="result__a" href="https://ad.test">Buy</a></div>'


class Search(StandIn):
    key = "brave-stand-in-key"

    def __init__(self, provider="searxng"):
        self.provider = provider
        self.results = []  # (title, url, snippet)
        self.queries = []
        self.blocked = False
        self.override = None  # (status, body, headers), for any request.

    @property
    def settings(self):
        path = "" if self.provider == "searxng" else PATHS[self.provider]
        key = {"search_key": self.key} if self.provider == "brave" else {}
        return {"search_provider": self.provider, "search_url": self.origin + path, **key}

    def _routes(self):
        return [web.route("*", PATHS[self.provider], self._answer)]

    async def _answer(self, request):
        query = (await request.post() or request.query).get("q", "")
        self.queries.append(query)
        if self.override:
            status, body, headers = self.override
            return web.Response(status=status, text=body, headers=headers)
        if "!" in query or query.startswith("\\"):
            raise web.HTTPSeeOther(f"{self.origin}/another-engine")
        return getattr(self, f"_{self.provider}")(request, query)

    def _duckduckgo(self, request, query):
        if self.blocked or len(query) > 499:
            return web.Response(status=202, text=CAPTCHA, content_type="text/html")
        listing = "".join(
            '<div class="result results_links web-result "><h2><a class="result__a" '
            f'href="//duckduckgo.com/l/?uddg={quote(url, safe="")}&amp;rut=1">{escape(title)}</a>'
            f'</h2><a class="result__snippet"><b>{escape(snippet)}</b></a></div>'
            for title, url, snippet in self.results
        )
        body = ADVERT + listing if listing else '<div class="no-results">No results.</div>'
        return web.Response(text=f"<html><body>{body}</body></html>", content_type="text/html")

    def _searxng(self, request, query):
        if request.query.get("format") != "json":
            raise web.HTTPForbidden
        if self.blocked:
            return web.json_response({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]})
        return web.json_response({"results": self._listed("content"), "unresponsive_engines": []})

    def _brave(self, request, query):
        if request.headers.get("X-Subscription-Token") != self.key:
            return _brave_error(422, "SUBSCRIPTION_TOKEN_INVALID")
        if not 0 < len(query) <= 400 or len(query.split()) > 50 or request.method != "GET":
            return _brave_error(422, "VALIDATION")
        if self.blocked:
            return _brave_error(429, "RATE_LIMITED")
        found = {"web": {"results": self._listed("description")}} if self.results else {}
        return web.json_response({"type": "search", "query": {"original": query}, **found})

    def _listed(self, snippet):
        return [dict(zip(("title", "url", snippet), each, strict=True)) for each in self.results]


def _brave_error(status, code):
    return web.json_response({"type": "ErrorResponse", "error": {"code": code}}, status=status)
