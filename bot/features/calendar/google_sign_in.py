"""Google's OAuth for `ivy setup calendar`, with or without a browser on this machine."""

import asyncio
import base64
import hashlib
import secrets
import sys

from aiohttp import web
from yarl import URL

from bot.features.calendar import google
from bot.system import http
from bot.system.setup import Changes, Dialog
from bot.system.terminal import ask, ask_secret
from config.errors import UserError
from config.i18n import _
from config.settings import Settings

_CONSENT = URL("https://accounts.google.com/o/oauth2/v2/auth")
_SCOPE = "https://www.googleapis.com/auth/calendar.events"


async def sign_in(dialog: Dialog) -> Changes:
    present = dialog.core.settings
    print(
        _(
            "At https://console.cloud.google.com create a project, enable the Google Calendar "
            "API, and create an OAuth client of the type “Desktop app”.\n"
            "⚠️ Publish the app (Audience → Publish app). While it is in “Testing”, Google ends "
            "the sign-in after seven days."
        )
    )
    changes = {
        "IVY_GOOGLE_CLIENT_ID": ask(_("Client ID"), present.google_client_id or ""),
        "IVY_GOOGLE_CLIENT_SECRET": ask_secret(_("Client secret")),
        "IVY_GOOGLE_CALENDAR": ask(_("Calendar ID"), present.google_calendar),
    }
    if not all(changes.values()):
        raise UserError(_("Google needs the client's ID and secret."))
    changes["IVY_GOOGLE_REFRESH_TOKEN"] = await _consent(dialog.candidate(changes))
    return changes


async def _consent(settings: Settings) -> str:
    state, verifier = secrets.token_urlsafe(16), secrets.token_urlsafe(48)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    returned: asyncio.Queue[str] = asyncio.Queue()

    async def receive(request: web.BaseRequest) -> web.Response:
        if request.query.get("state") != state:
            return web.Response(status=404)
        returned.put_nowait(str(request.rel_url))
        return web.Response(text=_("You can close this page and return to the terminal."))

    runner = web.ServerRunner(web.Server(receive, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    redirect = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    link = _CONSENT.with_query(
        client_id=settings.google_client_id or "",
        redirect_uri=redirect,
        response_type="code",
        scope=_SCOPE,
        access_type="offline",
        prompt="consent",
        state=state,
        code_challenge=challenge.decode().rstrip("="),
        code_challenge_method="S256",
    )
    text = _(
        "Open this link in a browser and agree:\n\n{link}\n\nIf the browser is on another "
        "machine, it ends on a page that does not load. Paste that page's address here: "
    )
    print(text.format(link=link), end="", flush=True)
    loop = asyncio.get_running_loop()
    loop.add_reader(sys.stdin, lambda: returned.put_nowait(sys.stdin.readline()))
    try:
        answer = URL(f"?{(await returned.get()).strip().partition('?')[2]}").query
    finally:
        loop.remove_reader(sys.stdin)
        await runner.cleanup()
        print()
    if answer.get("state") != state:
        raise UserError(_("That address is not from this sign-in. Copy the whole of it."))
    if "code" not in answer:
        raise UserError(_("Google gave no access. Agree on its page, and allow the calendar."))
    grant = {"code": answer["code"], "code_verifier": verifier, "redirect_uri": redirect}
    async with http.session() as client:
        granted = await google.tokens(client, settings, grant_type="authorization_code", **grant)
    if "refresh_token" not in granted:
        raise UserError(_("Google gave no access. Agree on its page, and allow the calendar."))
    return str(granted["refresh_token"])
