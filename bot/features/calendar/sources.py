"""The connected calendars. Their libraries are loaded on first use."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from bot.features.calendar.protocols import Editable, Source
from bot.system import http, lazy
from config.addresses import bare
from config.errors import UserError
from config.home import Home
from config.i18n import _
from config.settings import Settings


def has_account(settings: Settings) -> bool:
    return bool(settings.caldav_url or settings.google_refresh_token)


def has_any(settings: Settings) -> bool:
    return has_account(settings) or bool(settings.ics_urls)


def own_addresses(settings: Settings) -> list[str]:
    logins = (settings.caldav_user or "", bare(settings.mail_address or ""))
    return [each.lower() for each in logins if "@" in each]


@asynccontextmanager
async def connected(settings: Settings, home: Home) -> AsyncIterator[list[Source]]:
    for name in ("caldav", "feeds", "google"):
        await lazy.load(f"bot.features.calendar.{name}")
    from bot.features.calendar import caldav, feeds, google
    from bot.readers.calendar import ical

    own = own_addresses(settings)
    async with http.session() as client:
        sources: list[Source] = []
        if settings.caldav_url:
            reader = ical.Reader(caldav.CalDav.key, settings.timezone, own)
            sources.append(caldav.CalDav(client, reader, settings))
        if settings.google_refresh_token:
            sources.append(google.Google(client, settings))
        for number, place in enumerate(settings.ics_urls, 1):
            reader = ical.Reader(f"ics{number}", settings.timezone, own, is_export=True)
            sources.append(feeds.Feed(client, reader, number, place, home.path))
        yield sources


def editable(sources: Sequence[Source], key: str) -> Editable:
    for source in sources:
        if source.key == key and isinstance(source, Editable):
            return source
    raise UserError(_("That calendar is no longer connected. Run `ivy setup calendar`."))
