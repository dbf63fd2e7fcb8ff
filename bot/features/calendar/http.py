"""One bounded HTTP exchange. Errors never hold the address, which may be a secret."""

from dataclasses import dataclass
from typing import Any

import aiohttp
from multidict import CIMultiDictProxy
from yarl import URL

from bot.features.web.fetch import HEADER_LIMITS
from bot.readers.calendar.events import Unreachable
from bot.system.addresses import is_loopback
from config.errors import UserError
from config.i18n import _

LARGEST = 40 * 2**20
MOST_REDIRECTS = 5
_TIMEOUT = aiohttp.ClientTimeout(total=40, sock_connect=8)


@dataclass(frozen=True)
class Answer:
    url: URL
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def redirect(self) -> URL | None:
        if self.status in (301, 302, 303, 307, 308) and "Location" in self.headers:
            return self.url.join(URL(self.headers["Location"]))
        return None

    def refusal(self) -> UserError:
        text = _("The server answered with status {status}. Check it with `ivy setup calendar`.")
        return UserError(text.format(status=self.status))


def session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=_TIMEOUT, **HEADER_LIMITS)


def require_confidential(url: URL) -> None:
    if not (url.scheme == "https" or is_loopback(url.host or "")):
        raise UserError(_("I send the password only over HTTPS. Use an https:// address."))


def too_large() -> UserError:
    return UserError(_("It is larger than 40 MB. Remove old events from it."))


async def exchange(client: aiohttp.ClientSession, method: str, url: URL, **options: Any) -> Answer:
    body = bytearray()
    try:
        async with client.request(method, url, allow_redirects=False, **options) as response:
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > LARGEST:
                    raise too_large()
    except aiohttp.ClientSSLError:
        raise UserError(_("The server's certificate is not valid. Check the address.")) from None
    except (aiohttp.ClientError, TimeoutError):
        text = _("The server does not answer. Check the address and the network, or try later.")
        raise Unreachable(text) from None
    if response.status == 429 or response.status >= 500:
        text = _("The server is in trouble (status {status}). Try again later.")
        raise Unreachable(text.format(status=response.status))
    return Answer(url, response.status, response.headers, bytes(body))
