"""Signing in to Google, for `ivy setup calendar`."""

from bot.features.calendar import google
from bot.system import http
from bot.system.setup import Changes, Dialog
from bot.system.terminal import ask, ask_secret
from config.errors import UserError
from config.i18n import _
from config.settings import Settings

_CONSENT = "https://accounts.google.com/o/oauth2/v2/auth"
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
    """Return a refresh token."""
    from bot.system import oauth  # Its library takes half a second to load.

    grant = await oauth.authorize(
        _CONSENT,
        settings.google_client_id or "",
        scope=_SCOPE,
        access_type="offline",
        prompt="consent",
    )
    if grant:
        async with http.session() as client:
            tokens = await google.tokens(client, settings, grant_type="authorization_code", **grant)
        if "refresh_token" in tokens:
            return str(tokens["refresh_token"])
    raise UserError(_("Google gave no access. Agree on its page, and allow the calendar."))
