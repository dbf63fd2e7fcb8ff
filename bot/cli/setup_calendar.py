"""The calendar step of `ivy setup`."""

import asyncio

from bot.calendar import agenda, sources
from bot.calendar.events import DAY, Span
from bot.cli.dialogue import Changes, ask, ask_secret, candidate, choose, save
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.settings import Settings

_PRESETS = {
    "iCloud": "https://caldav.icloud.com/",
    "Fastmail": "https://caldav.fastmail.com/",
    "mailbox.org": "https://dav.mailbox.org/",
}


def connect(core: Core) -> None:
    others = [
        _("Nextcloud, Radicale or another CalDAV server"),
        "Google",
        _("A read-only ICS address or file (Outlook, holidays)"),
    ]
    options = [*_PRESETS, *others]
    kind = options[choose(_("Which calendar?"), options)]
    if kind == "Google":
        from bot.cli import setup_google

        changes = setup_google.sign_in(core)
        asyncio.run(_check(core, candidate(core, changes), "google"))
    elif kind == others[-1]:
        changes = _feed(core)
    else:
        changes = _caldav(core, _PRESETS.get(kind))
    save(core, changes)
    print(_("To add another calendar, run `ivy setup calendar` again."))


def _caldav(core: Core, preset: str | None) -> Changes:
    url = preset or ask(_("Server address"), str(core.settings.caldav_url or ""))
    changes = {
        "IVY_CALDAV_URL": url if "://" in url else f"https://{url}",
        "IVY_CALDAV_USER": ask(_("Login name"), core.settings.caldav_user or ""),
        "IVY_CALDAV_PASSWORD": ask_secret(_("Password; many providers need an app password")),
    }
    settings = candidate(core, changes)
    asyncio.run(_check(core, settings, "caldav"))
    writable = asyncio.run(_writable(core, settings))
    if len(writable) > 1:
        chosen = list(writable)[choose(_("Where do new events go?"), list(writable.values()))]
        changes["IVY_CALDAV_URL"] = chosen
    return changes


async def _writable(core: Core, settings: Settings) -> dict[str, str]:
    from bot.calendar.caldav import CalDav

    async with sources.connected(settings, core.home) as (server, *_others):
        assert isinstance(server, CalDav)
        return {str(each.url): each.name for each in await server.collections() if each.writable}


def _feed(core: Core) -> Changes:
    place = ask_secret(_("ICS address or the file's full path"))
    if not place or ("," in place and "://" not in place):
        raise Problem(_("Give an address, or a path without a comma."))
    places = list(dict.fromkeys([*core.settings.ics_urls, place.replace(",", "%2C")]))
    changes = {"IVY_ICS_URLS": ",".join(places)}
    number = places.index(place.replace(",", "%2C")) + 1
    asyncio.run(_check(core, candidate(core, changes), f"ics{number}"))
    return changes


async def _check(core: Core, settings: Settings, key: str) -> None:
    now = core.clock.now().astimezone(settings.timezone)
    async with sources.connected(settings, core.home) as calendars:
        found = await agenda.read([c for c in calendars if c.key == key], Span(now, now + 7 * DAY))
    found.require_an_answer()
    text = _("✓ I can read it. Events in the next seven days: {count}")
    print(text.format(count=len(found.events)), *found.gaps, sep="\n")
