"""Receives what the real Sentry SDK sends."""

from aiohttp import web
from sentry_sdk.envelope import Envelope

from tests.support.standin import StandIn


class Sentry(StandIn):
    def __init__(self):
        self.events = []
        self.received = ""

    @property
    def dsn(self):
        return f"{self.origin.replace('://', '://key@')}/1"

    def _routes(self):
        return [web.post("/api/1/envelope/", self._take)]

    async def _take(self, request):
        body = await request.read()
        self.received += body.decode()
        self.events += filter(None, [Envelope.deserialize(body).get_event()])
        return web.json_response({})
