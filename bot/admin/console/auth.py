"""Logging in to the web chat and the control room, by token or by cookie."""

import hmac
import ipaddress
from datetime import datetime, timedelta

from aiohttp import web
from yarl import URL

from config.core import Core
from config.settings import Settings, secret

MOST_WRONG_TOKENS = 10
COUNTED_FOR = timedelta(minutes=5)

_A_YEAR = 365 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class LoginLimiter:
    def __init__(self, core: Core) -> None:
        self._core = core
        # One count for everybody: behind a tunnel or a proxy all callers have the same address.
        # A repeat is no guess, or a scraper with last week's token would keep the owner out.
        self._wrong: dict[int, datetime] = {}

    def is_locked(self) -> bool:
        """True after too many wrong tokens. Then no token is checked, but cookies still work."""
        now = self._core.clock.now()
        self._wrong = {
            guess: at for guess, at in self._wrong.items() if abs(now - at) < COUNTED_FOR
        }
        return len(self._wrong) >= MOST_WRONG_TOKENS

    def accepts(self, token: str) -> bool:
        if not token or self.is_locked():
            return False
        if not (right := _same(token, secret(self._core.settings.web_token))):
            self._wrong.setdefault(hash(token), self._core.clock.now())
        return right


def bearer(request: web.Request) -> str:
    scheme, _space, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def has_cookie(core: Core, request: web.Request) -> bool:
    return _same(request.cookies.get(core.instance, ""), _derived(core, "cookie"))


def log_in(core: Core, request: web.Request, response: web.StreamResponse) -> None:
    https = request.secure or request.headers.get("X-Forwarded-Proto") == "https"
    cookie = _derived(core, "cookie")
    response.set_cookie(
        core.instance, cookie, max_age=_A_YEAR, httponly=True, samesite="Lax", secure=https
    )


def form_key(core: Core) -> str:
    """Return the CSRF token that every form carries."""
    return _derived(core, "form")


def is_form_key(core: Core, offered: str) -> bool:
    return _same(offered, form_key(core))


def is_own_host(settings: Settings, request: web.Request) -> bool:
    """True if the Host header is a configured name or an IP address. This stops DNS rebinding."""
    try:
        host = request.url.host or ""
    except ValueError:
        return False
    public = settings.public_url.host if settings.public_url else ""
    names = {"localhost", settings.web_host, public or "", *settings.web_names} - {""}
    try:
        return host in {name.lower() for name in names} or bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def is_from_own_page(settings: Settings, request: web.Request) -> bool:
    """True unless another site made the request. SameSite would let other ports through."""
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign and request.headers.get("Sec-Fetch-Dest") != "document":
        return False  # A picture has no Origin, yet could use up the login attempts.
    if (origin := request.headers.get("Origin")) is None:
        return request.method in ("GET", "HEAD") or not request.cookies
    public = settings.public_url
    own = {request.host, URL(str(public)).host_port_subcomponent if public else None}
    return origin.partition("://")[2] in own


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _derived(core: Core, purpose: str) -> str:
    token = secret(core.settings.web_token)
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest() if token else ""


def _same(offered: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(
        offered.encode(errors="replace"), expected.encode()
    )
