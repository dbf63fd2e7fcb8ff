"""One bounded request to a checked address, with no cookies and no proxy.

No error repeats what a server said, since errors are not marked as outside text.
"""

import asyncio
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from bot.system import addresses
from config.errors import UserError
from config.i18n import _

SECONDS = 20.0
MOST_MB = 10
MOST_REDIRECTS = 5
# Real sites pass aiohttp's 8,190 bytes a header, with a Content-Security-Policy for instance.
HEADER_LIMITS: Mapping[str, Any] = {
    "max_line_size": 2**16,
    "max_field_size": 2**16,
    "max_headers": 256,
}

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Ivy personal assistant)"}


class NoConnection(UserError):
    """Nothing listens at the address, or what does speaks no TLS."""


@dataclass(frozen=True)
class Answer:
    url: URL
    status: int
    media_type: str
    charset: str
    location: str
    content: bytes
    is_private: bool
    """It came from the owner's own network."""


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
        """It holds nothing open."""


async def get(url: URL, allowed: Sequence[str]) -> Answer:
    """A successful answer, after redirects that were each checked like the first address."""
    deadline = asyncio.get_running_loop().time() + SECONDS
    for _hop in range(MOST_REDIRECTS + 1):
        answer = await request(url, allowed, deadline=deadline)
        if 200 <= answer.status < 300:
            return answer
        if not (answer.status in _REDIRECTS and answer.location):
            text = _("The server answers with status {status}. Check the address, or try later.")
            raise UserError(text.format(status=answer.status))
        try:
            url = addresses.parse(str(url.join(URL(answer.location))))
        except (ValueError, UserError):
            raise UserError(_("The server redirects to something that I do not open.")) from None
    raise UserError(_("The server redirects too often. The page may need cookies or a login."))


async def request(
    url: URL,
    allowed: Sequence[str],
    *,
    headers: Mapping[str, str] | None = None,
    form: Mapping[str, str] | None = None,
    deadline: float | None = None,
) -> Answer:
    """Follows no redirect. With `form` it is a POST."""
    try:
        async with asyncio.timeout_at(deadline or asyncio.get_running_loop().time() + SECONDS):
            found = await addresses.resolve(url, allowed)
            async with (
                aiohttp.ClientSession(
                    connector=aiohttp.TCPConnector(resolver=_Pinned(found)),
                    cookie_jar=aiohttp.DummyCookieJar(),
                    headers=_HEADERS,
                    trust_env=False,
                    **HEADER_LIMITS,
                ) as session,
                session.request(
                    "POST" if form else "GET",
                    url,
                    headers=headers,
                    data=form,
                    allow_redirects=False,
                ) as response,
            ):
                return Answer(
                    url,
                    response.status,
                    response.content_type,
                    response.charset or "",
                    response.headers.get("Location", ""),
                    await _content(response),
                    any(map(addresses.is_on_private_network, found)),
                )
    except TimeoutError:
        raise UserError(_("The server took too long. Try again later.")) from None
    except aiohttp.ClientSSLError as error:
        kind = NoConnection if isinstance(error, aiohttp.ClientConnectorSSLError) else UserError
        raise kind(_("The server's certificate or encryption is not valid.")) from None
    except (aiohttp.ClientError, OSError) as error:
        kind = NoConnection if isinstance(error, aiohttp.ClientConnectorError) else UserError
        raise kind(_("The connection failed or broke off. Try again later.")) from None


async def _content(response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_chunked(2**16):  # Counted after decompression.
        content += chunk
        if len(content) > MOST_MB * 10**6:
            text = _("That is larger than {limit} MB, which is more than I fetch.")
            raise UserError(text.format(limit=MOST_MB))
    return bytes(content)
