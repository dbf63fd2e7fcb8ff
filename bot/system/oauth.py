"""OAuth consent from a terminal, with or without a browser on this machine."""

import asyncio
import secrets
import sys

from aiohttp import web
from authlib.oauth2 import OAuth2Client
from authlib.oauth2.rfc6749.errors import MismatchingStateException, MissingCodeException
from authlib.oauth2.rfc6749.parameters import parse_authorization_code_response

from config.errors import UserError
from config.i18n import _


async def authorize(url: str, client_id: str, **parameters: str) -> dict[str, str] | None:
    """Have the owner agree at `url`. Return the form to trade for tokens, or None if refused."""
    state, verifier = secrets.token_urlsafe(16), secrets.token_urlsafe(48)
    returned: asyncio.Queue[str] = asyncio.Queue()

    async def receive(request: web.BaseRequest) -> web.Response:
        if request.query.get("state") != state:
            return web.Response(status=404)
        returned.put_nowait(str(request.rel_url))
        return web.Response(text=_("You can close this page and return to the terminal."))

    runner = web.ServerRunner(web.Server(receive, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    back = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    client = OAuth2Client[None, None](None, client_id, code_challenge_method="S256")
    link, _state = client.create_authorization_url(
        url, state, verifier, redirect_uri=back, **parameters
    )
    text = _(
        "Open this link in a browser and agree:\n\n{link}\n\nIf the browser is on another "
        "machine, it ends on a page that does not load. Paste that page's address here: "
    )
    print(text.format(link=link), end="", flush=True)
    loop = asyncio.get_running_loop()
    loop.add_reader(sys.stdin, lambda: returned.put_nowait(sys.stdin.readline()))
    try:
        address = (await returned.get()).strip()
    finally:
        loop.remove_reader(sys.stdin)
        await runner.cleanup()
        print()
    try:
        code = parse_authorization_code_response(address, state)["code"]
    except (MissingCodeException, MismatchingStateException, ValueError):
        if state in address:
            return None
        text = _("That address is not from this sign-in. Copy the whole of it.")
        raise UserError(text) from None
    return {"code": code, "code_verifier": verifier, "redirect_uri": back}
