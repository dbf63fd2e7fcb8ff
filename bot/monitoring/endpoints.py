from aiohttp import web
from redis.asyncio import Redis
from redis.exceptions import RedisError

from config.core import Core


def routes(core: Core, redis: Redis) -> list[web.RouteDef]:
    async def health(request: web.Request) -> web.Response:
        try:
            healthy = bool(await redis.ping())
        except RedisError:
            healthy = False
        return web.json_response({"ok": healthy}, status=200 if healthy else 503)

    return [web.get("/healthz", health)]
