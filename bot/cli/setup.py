"""`ivy setup`: each answer is tested, then saved to `.env`, which a running Ivy follows."""

import asyncio
import logging
import sys
from argparse import Namespace
from collections.abc import Callable

from bot import main as root
from bot.cli import SETUP_STEPS, setup_model, setup_whatsapp
from bot.cli.dialogue import ask, ask_secret, candidate, choose, confirm, save
from bot.cli.setup_pairing import pair
from config import instance
from config.addresses import bare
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
    }
    if name not in optional:
        return True
    question, connected = optional[name]
    note = f" {_('This replaces the present connection.')}" if connected else ""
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


def _mail(core: Core) -> None:
    present = core.settings
    address = ask(_("Your mail address"), present.mail_address or "")
    if not address:
        raise Problem(_("Mail needs your address."))
    own = bare(candidate(core, {"IVY_MAIL_ADDRESS": address}).mail_address or "")
    same, domain = present.mail_address == address, own.rpartition("@")[2]
    changes = {
        "IVY_MAIL_ADDRESS": address,
        "IVY_MAIL_USER": ask(_("Login name"), (same and present.mail_user) or own),
        "IVY_MAIL_PASSWORD": ask_secret(_("Password; many providers need an app password")),
        "IVY_MAIL_IMAP_URL": ask(
            _("IMAP server"), str((same and present.mail_imap_url) or f"imaps://imap.{domain}:993")
        ),
    }
    asyncio.run(root.check_mail(candidate(core, changes), "IMAP"))
    print(_("✓ I can put drafts in your mailbox."))
    sending = confirm(_("May I send a draft when you tap Send?"), default=True)
    changes["IVY_MAIL_SEND"] = "on" if sending else "off"
    if sending:
        changes["IVY_MAIL_SMTP_URL"] = ask(
            _("SMTP server"), str((same and present.mail_smtp_url) or f"smtp://smtp.{domain}:587")
        )
        asyncio.run(root.check_mail(candidate(core, changes), "SMTP"))
        print(_("✓ The server accepts my login. I sent nothing."))
    save(core, changes)


_STEPS: dict[str, Callable[[Core], None]] = {
    "language": _language,
    "timezone": _timezone,
    "model": setup_model.connect,
    "telegram": _telegram,
    "whatsapp": setup_whatsapp.connect,
    "mail": _mail,
}
