"""`ivy setup`: each answer is tested, then saved to `.env`, which a running Ivy follows."""

import asyncio
import logging
import sys
from argparse import Namespace
from collections.abc import Callable

from bot import main as root
from bot.cli import (
    SETUP_STEPS,
    setup_calendar,
    setup_mail,
    setup_memory,
    setup_model,
    setup_team,
    setup_web,
    setup_whatsapp,
)
from bot.cli.dialogue import ask, ask_secret, candidate, choose, confirm, save
from bot.cli.setup_pairing import pair
from config import instance
from config.clock import SystemClock
from config.core import Core
from config.errors import Problem
from config.home import Home
from config.i18n import _, moment
from config.settings import secret


def main(options: Namespace) -> None:
    logging.disable(logging.WARNING)  # Each step reports its own trouble, in plain words.
    core = Core.open(Home.locate(), SystemClock())
    if not sys.stdin.isatty():
        text = _("`ivy setup` asks questions and needs a terminal. Without one, edit {path}.")
        raise Problem(text.format(path=core.home.env_file))
    try:
        for name in [options.step] if options.step else SETUP_STEPS:
            print()
            if options.step or _is_wanted(core, name):
                _until_it_works(core, _STEPS[name])
    except EOFError:
        raise Problem(_("\nStopped. The steps you finished are saved.")) from None
    if address := instance.address(core.home):
        print(
            _("\nThe running Ivy uses these settings from now on: {link}").format(link=address.link)
        )
    else:
        print(_("\nAll set. Start Ivy with `ivy` (in a clone: `./run`)."))


def _is_wanted(core: Core, name: str) -> bool:
    settings = core.settings
    optional = {
        "model": (_("Connect a model?"), settings.tiers()),
        "telegram": (_("Connect Telegram?"), settings.telegram_token and settings.telegram_owner),
        "whatsapp": (_("Connect WhatsApp?"), settings.whatsapp_from),
        "mail": (_("Connect a mailbox?"), settings.mail_address),
        "calendar": (
            _("Connect a calendar?"),
            settings.caldav_url or settings.google_refresh_token or settings.ics_urls,
        ),
        "web": (_("Set up web search and feeds?"), settings.search_provider != "off"),
        "memory": (_("Search memory by meaning?"), settings.embedder()),
    }
    if name == "team":
        return confirm(_("Choose Ivy's stance and her team?"), default=False)
    if name not in optional:
        return True
    question, connected = optional[name]
    note = (
        f" {_('This replaces the present connection.')}" if connected and name != "calendar" else ""
    )
    return confirm(question + note, default=not connected and name != "whatsapp")


def _until_it_works(core: Core, step: Callable[[Core], None]) -> None:
    while True:
        try:
            return step(core)
        except Problem as problem:
            print(f"✗ {problem}")
        if not confirm(_("Try again?"), default=True):
            return None


def _language(core: Core) -> None:
    index = choose(
        "Language / Sprache", ["English", "Deutsch"], int(core.settings.language == "de")
    )
    save(core, {"IVY_LANGUAGE": ("en", "de")[index]})


def _timezone(core: Core) -> None:
    typed = ask(_("Your time zone"), core.settings.timezone.key)
    zone = candidate(core, {"IVY_TIMEZONE": typed}).timezone
    save(core, {"IVY_TIMEZONE": typed})
    print(_("✓ There it is {when}.").format(when=moment(core.clock.now().astimezone(zone))))


def _telegram(core: Core) -> None:
    print(_("In Telegram, send /newbot to @BotFather; it answers with a token."))
    present = secret(core.settings.telegram_token)
    token = ask_secret(_("Token, or Enter to keep the present one") if present else _("Token"))
    changes = {"IVY_TELEGRAM_TOKEN": token or present}
    if not (token or present):
        raise Problem(_("Telegram needs a token."))
    username = asyncio.run(root.check_telegram(candidate(core, changes)))
    save(core, changes)
    pair(core, "telegram", lambda code: root.pairing_link(username, code))


_STEPS: dict[str, Callable[[Core], None]] = {
    "language": _language,
    "timezone": _timezone,
    "model": setup_model.connect,
    "telegram": _telegram,
    "whatsapp": setup_whatsapp.connect,
    "mail": setup_mail.connect,
    "calendar": setup_calendar.connect,
    "web": setup_web.connect,
    "memory": setup_memory.connect,
    "team": setup_team.connect,
}
