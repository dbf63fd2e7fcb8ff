"""One HTTP request whose answer is bounded in size. It follows no redirect.

No error holds the address, which may be a secret, or repeats what a server said, since errors are
not marked as outside text.
"""

from dataclasses import dataclass
from typing import Any

import aiohttp
from multidict import CIMultiDictProxy
from yarl import URL

from bot.system.addresses import is_loopback
from config.errors import UserError
from config.i18n import _

MOST_REDIRECTS = 5


class Unreachable(UserError):
    """The server is away or overloaded, which may pass by itself."""


class NoConnection(Unreachable):
    """Nothing listens at the address."""


class NoTls(UserError):
    """What listens at the address speaks no TLS."""


@dataclass(frozen=True)
class Response:
    url: URL
    status: int
    headers: CIMultiDictProxy[str]
    media_type: str
    charset: str
    content: bytes
    is_private: bool = False
    """It came from the owner's own network. Only a caller that resolves the host can tell."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def redirect(self) -> URL | None:
        """Where it points to. Raises ValueError if that is no address."""
        if self.status in (301, 302, 303, 307, 308) and self.headers.get("Location"):
            return self.url.join(URL(self.headers["Location"]))
        return None


def session(**options: Any) -> aiohttp.ClientSession:
    # Real sites pass aiohttp's 8,190 bytes a header, with a Content-Security-Policy for instance.
    return aiohttp.ClientSession(
        max_line_size=2**16, max_field_size=2**16, max_headers=256, **options
    )


async def send(
    client: aiohttp.ClientSession,
    method: str,
    url: URL,
    limit: tuple[int, UserError],
    **options: Any,
) -> Response:
    """Return the response. `limit` is its most bytes after decompression, and what to raise."""
    (most_bytes, too_large), content = limit, bytearray()
    try:
        async with client.request(method, url, allow_redirects=False, **options) as response:
            async for chunk in response.content.iter_chunked(2**16):
                content += chunk
                if len(content) > most_bytes:
                    raise too_large
    except aiohttp.ClientSSLError as error:
        kind = NoTls if isinstance(error, aiohttp.ClientConnectorSSLError) else UserError
        text = _("The server's certificate or encryption is not valid. Check the address.")
        raise kind(text) from None
    except (aiohttp.ClientError, OSError) as error:
        kind = NoConnection if isinstance(error, aiohttp.ClientConnectorError) else Unreachable
        text = _("The server does not answer. Check the address and the network, or try later.")
        raise kind(text) from None
    media_type, charset = response.content_type, response.charset or ""
    return Response(url, response.status, response.headers, media_type, charset, bytes(content))


def require_https(url: URL) -> None:
    """Raise UserError unless a password may be sent to `url`."""
    if not (url.scheme == "https" or is_loopback(url.host or "")):
        raise UserError(_("I send the password only over HTTPS. Use an https:// address."))
