"""Who may use the web chat: whoever has the token, or the cookie that it earns."""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from config.core import Core
from config.settings import secret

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


def is_token(core: Core, offered: str) -> bool:
    return _same(offered, secret(core.settings.web_token))


def is_logged_in(core: Core, request: web.Request) -> bool:
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return is_token(core, bearer) or _same(request.cookies.get(core.instance, ""), _cookie(core))


def log_in(core: Core, request: web.Request, response: web.StreamResponse) -> None:
    https = request.secure or request.headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(
        core.instance, _cookie(core), max_age=_A_YEAR, httponly=True, samesite="Lax", secure=https
    )


def guard_api(core: Core) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.startswith("/api/"):
            if not is_logged_in(core, request):
                raise web.HTTPUnauthorized
            if not _from_own_page(core, request):
                raise web.HTTPForbidden
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _from_own_page(core: Core, request: web.Request) -> bool:
    """Browsers send cookies to every port of a host, so SameSite alone is not enough."""
    if (origin := request.headers.get("Origin")) is None:
        return True
    public = core.settings.public_url
    own = {request.host, URL(str(public)).host_port_subcomponent if public else None}
    return origin.partition("://")[2] in own


def _cookie(core: Core) -> str:
    token = secret(core.settings.web_token)
    return hmac.new(token.encode(), b"cookie", "sha256").hexdigest() if token else ""


def _same(offered: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(
        offered.encode(errors="replace"), expected.encode()
    )
