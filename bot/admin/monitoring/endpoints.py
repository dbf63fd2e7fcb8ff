"""`/healthz`, `/metrics`, and the answer to any request while nothing can be stored."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.admin.monitoring.health import Health
from bot.system import lazy, rendering
from config import faults
from config.core import Core
from config.i18n import _

log = logging.getLogger(__name__)


def routes(core: Core, health: Health) -> list[web.RouteDef]:
    async def healthz(request: web.Request) -> web.Response:
        if failing := await health.failing():
            return web.json_response({"ok": False, "failing": failing}, status=503)
        return web.json_response({"ok": True})

    async def metrics(request: web.Request) -> web.Response:
        module, failing = await lazy.load("bot.admin.monitoring.metrics"), await health.failing()
        body = await rendering.in_thread(core, lambda tx: module.render(tx, failing))
        return web.Response(body=body, headers={"Content-Type": module.CONTENT_TYPE})

    return [web.get("/healthz", healthz), web.get("/metrics", metrics)]


@web.middleware
async def refuse_what_cannot_be_stored(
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
