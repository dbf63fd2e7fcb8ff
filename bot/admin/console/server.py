"""The web application. Every route needs the login, except those named here."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bot.admin.console import auth, routes
from bot.admin.console.pages import (
    approvals,
    audit,
    costs,
    identity,
    memory,
    outbox,
    runs,
    setup,
    tasks,
    today,
)
from bot.admin.console.routes import CONSOLE, Console, Form
from bot.agent.feature import menu
from bot.agent.incoming import LARGEST_FILE
from bot.system.instance import Address
from config import faults
from config.core import Core, Tx
from config.errors import UserError
from config.i18n import _
from config.settings import secret

log = logging.getLogger(__name__)

PAGES = (today, approvals, tasks, runs, outbox, memory, costs, audit, identity, setup)
_SIGNED_OR_HARMLESS = ("/webhooks/", "/media/", "/static/", "/healthz")
_FOR_PROGRAMS = ("/api/", "/metrics")
_LIMITER = web.AppKey("limiter", auth.LoginLimiter)


def application(core: Core, others: Iterable[web.AbstractRouteDef]) -> web.Application:
    app = web.Application(middlewares=[_require_login])
    app[CONSOLE], app[_LIMITER] = Console(core), auth.LoginLimiter(core)
    app.on_response_prepare.append(auth.add_headers)
    app.add_routes(
        [
            web.static("/static", Path(__file__).with_name("static")),
            web.post("/login", _log_in),
            web.post("/logout", _log_out),
            routes.page("", _chat, template="chat.html"),
            routes.action("tap", _tap),
            routes.action("command", _command),
            *(route for page in PAGES for route in page.ROUTES),
            *others,
        ]
    )
    return app


@asynccontextmanager
async def serving(core: Core, app: web.Application) -> AsyncIterator[Address]:
    """Listen on the configured host and port, and yield where to connect."""
    host, port = core.settings.web_host, core.settings.web_port
    app.middlewares.append(_refuse_what_cannot_be_stored)
    # No access log: the first request carries the token.
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            text = _("I cannot listen on {host}:{port} ({cause}). Set another IVY_WEB_PORT.")
            raise UserError(text.format(host=host, port=port, cause=error.strerror)) from error
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = URL.build(scheme="http", host=reachable, port=runner.addresses[0][1], path="/")
        yield Address(str(url), secret(core.settings.web_token))
    finally:
        await runner.cleanup()


@web.middleware
async def _require_login(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path.startswith(_SIGNED_OR_HARMLESS):
        return await handler(request)
    core, limiter = request.app[CONSOLE].core, request.app[_LIMITER]
    if not auth.is_own_host(core.settings, request):
        text = _("I do not answer to this host name. If it is yours, add it to IVY_WEB_NAMES.")
        raise web.HTTPMisdirectedRequest(text=text)
    if not auth.is_from_own_page(core.settings, request):
        raise web.HTTPForbidden(text=_("That came from another site's page, so I did nothing."))
    if request.path == "/" and "token" in request.query:
        return _accept_token(request, request.query["token"])
    if request.path == "/login" or auth.has_cookie(core, request):
        return await handler(request)
    if limiter.accepts(auth.bearer(request)):
        return await handler(request)
    if request.path.startswith(_FOR_PROGRAMS):
        raise web.HTTPTooManyRequests if limiter.is_locked() else web.HTTPUnauthorized
    hint = _("Open the link that Ivy printed at start, or enter IVY_WEB_TOKEN from .env.")
    return _login_page(request, hint)


async def _log_in(request: web.Request) -> web.Response:
    return _accept_token(request, (await routes.fields_of(request)).get("token", ""))


def _accept_token(request: web.Request, token: str) -> web.Response:
    core = request.app[CONSOLE].core
    if not (auth.has_cookie(core, request) or request.app[_LIMITER].accepts(token.strip())):
        return _login_page(request, _("That token is wrong."))
    response = web.Response(status=303, headers={"Location": "./"})
    auth.log_in(core, request, response)
    return response


def _login_page(request: web.Request, hint: str) -> web.Response:
    if locked := request.app[_LIMITER].is_locked():
        hint = _("Too many wrong tokens. Try again in five minutes.")
    text = request.app[CONSOLE].render("login.html", hint=hint)
    return web.Response(text=text, status=429 if locked else 401, content_type="text/html")


async def _log_out(request: web.Request) -> web.Response:
    response = web.Response(status=303, headers={"Location": "./"})
    response.del_cookie(request.app[CONSOLE].core.instance)
    return response


async def _tap(form: Form) -> None:
    await form.tap(form["data"])


async def _command(form: Form) -> None:
    """Run a chat command, followed by whatever the owner typed beside its button."""
    await form.say(f"/{form['command']} {form['text']}".strip())


def _chat(tx: Tx, query: routes.Query) -> dict[str, object]:
    has_model = bool(tx.settings.tiers())
    return {"menu": menu(tx), "largest_file": LARGEST_FILE, "has_model": has_model}


@web.middleware
async def _refuse_what_cannot_be_stored(
    request: web.Request, handler: Handler
) -> web.StreamResponse:
    try:
        return await handler(request)
    except Exception as error:
        if not faults.storage_trouble(error):
            raise
        log.exception("a request was refused")
        text = _(
            "My disk is full or my database is away, so I could not store this. "
            "Make room or start the database, then try again."
        )
        raise web.HTTPServiceUnavailable(text=text) from None
