"""Requests to checked addresses, with no cookies and no proxy."""

import asyncio
import socket
from collections.abc import Mapping, Sequence
from dataclasses import replace

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from bot.system import addresses, http
from config.errors import UserError
from config.i18n import _

SECONDS = 20.0
MOST_MB = 10
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Ivy personal assistant)"}


class _Pinned(AbstractResolver):
    """Answers with the addresses that were checked. A second lookup could answer otherwise."""

    def __init__(self, checked: Sequence[addresses.Address]) -> None:
        self._checked = checked

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in self._checked
        ]

    async def close(self) -> None:
        """Do nothing, since it holds nothing open."""


async def get(url: URL, allowed: Sequence[str]) -> http.Response:
    """Return a successful response, after redirects that were each checked like `url`."""
    deadline = asyncio.get_running_loop().time() + SECONDS
    for _hop in range(http.MOST_REDIRECTS + 1):
        response = await request(url, allowed, deadline=deadline)
        if response.ok:
            return response
        try:
            if response.redirect:
                url = addresses.parse(str(response.redirect))
                continue
        except (ValueError, UserError):
            raise UserError(_("The server redirects to something that I do not open.")) from None
        text = _("The server answers with status {status}. Check the address, or try later.")
        raise UserError(text.format(status=response.status))
    raise UserError(_("The server redirects too often. The page may need cookies or a login."))


async def request(
    url: URL,
    allowed: Sequence[str],
    *,
    headers: Mapping[str, str] | None = None,
    form: Mapping[str, str] | None = None,
    deadline: float | None = None,
) -> http.Response:
    """Return the response to one request, which with `form` is a POST."""
    too_large = _("That is larger than {limit} MB, which is more than I fetch.")
    limit = MOST_MB * 10**6, UserError(too_large.format(limit=MOST_MB))
    try:
        async with asyncio.timeout_at(deadline or asyncio.get_running_loop().time() + SECONDS):
            found = await addresses.resolve(url, allowed)
            async with http.session(
                connector=aiohttp.TCPConnector(resolver=_Pinned(found)),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers=_HEADERS,
                trust_env=False,
            ) as client:
                method = "POST" if form else "GET"
                response = await http.send(client, method, url, limit, headers=headers, data=form)
    except TimeoutError:
        raise UserError(_("The server took too long. Try again later.")) from None
    return replace(response, is_private=any(map(addresses.is_on_private_network, found)))
