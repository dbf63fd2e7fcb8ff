"""What the HTTP stand-ins share."""

from aiohttp import web


class StandIn:
    """Serves `self._routes()` at `self.origin` for the length of an `async with`."""

    async def __aenter__(self):
        app = web.Application(client_max_size=50 * 2**20)
        app.add_routes(self._routes())
        # A hanging handler ends when its client leaves or the test does. Zero would mean forever.
        self._runner = web.AppRunner(
            app, handler_cancellation=True, shutdown_timeout=0.001, access_log=None
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *error):
        await self._runner.cleanup()


class Refusal(Exception):
    """An error answer, raised wherever its reason is found."""

    def __init__(self, status, message, **details):
        super().__init__(message)
        self.status, self.message, self.details = status, message, details


def hang_up(request):
    """Close the connection, so that the response returned here is never written."""
    if request.transport:
        request.transport.close()
    return web.Response()
