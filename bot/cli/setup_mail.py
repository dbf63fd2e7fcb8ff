"""The mail step of `ivy setup`."""

import asyncio
from typing import NamedTuple

from bot import main as root
from bot.cli.dialogue import ask, ask_secret, candidate, confirm, save
from config.addresses import bare
from config.core import Core
from config.errors import Problem
from config.i18n import _


class Preset(NamedTuple):
    imap: str
    smtp: str
    hint: str = ""


def preset(domain: str) -> Preset:
    """The provider's servers, or the usual names for them."""
    match domain.lower().split("."):
        case ["gmail" | "googlemail", "com"]:
            hint = _(
                "Gmail needs an app password: turn on 2-Step Verification, then make one at "
                "https://myaccount.google.com/apppasswords."
            )
            return Preset("imaps://imap.gmail.com:993", "smtps://smtp.gmail.com:465", hint)
        case ["icloud" | "me" | "mac", "com"]:
            hint = _("iCloud needs an app-specific password from https://account.apple.com.")
            return Preset("imaps://imap.mail.me.com:993", "smtp://smtp.mail.me.com:587", hint)
        case ["fastmail", _ending]:
            hint = _("Fastmail needs an app password: see Settings, Privacy & Security.")
            return Preset("imaps://imap.fastmail.com:993", "smtps://smtp.fastmail.com:465", hint)
        case ["gmx", *ending]:
            hint = _("GMX needs IMAP switched on first: see its mail settings, POP3/IMAP.")
            host = "gmx.net" if ending in (["de"], ["net"], ["at"], ["ch"]) else "gmx.com"
            return Preset(f"imaps://imap.{host}:993", f"smtp://mail.{host}:587", hint)
        case ["mailbox", "org"]:
            hint = _("With two-factor login, mailbox.org needs an app password.")
            return Preset("imaps://imap.mailbox.org:993", "smtps://smtp.mailbox.org:465", hint)
    return Preset(f"imaps://imap.{domain}:993", f"smtp://smtp.{domain}:587")


def connect(core: Core) -> None:
    present = core.settings
    address = ask(_("Your mail address"), present.mail_address or "")
    if not address:
        raise Problem(_("Mail needs your address."))
    own = bare(candidate(core, {"IVY_MAIL_ADDRESS": address}).mail_address or "")
    same, usual = present.mail_address == address, preset(own.rpartition("@")[2])
    if usual.hint:
        print(usual.hint)
    changes = {
        "IVY_MAIL_ADDRESS": address,
        "IVY_MAIL_USER": ask(_("Login name"), (same and present.mail_user) or own),
        "IVY_MAIL_PASSWORD": ask_secret(_("Password; many providers need an app password")),
        "IVY_MAIL_IMAP_URL": ask(
            _("IMAP server"), str((same and present.mail_imap_url) or usual.imap)
        ),
    }
    asyncio.run(root.check_mail(candidate(core, changes), "IMAP"))
    print(_("✓ I can put drafts in your mailbox."))
    sending = confirm(_("May I send a draft when you tap Send?"), default=True)
    changes["IVY_MAIL_SEND"] = "on" if sending else "off"
    if sending:
        changes["IVY_MAIL_SMTP_URL"] = ask(
            _("SMTP server"), str((same and present.mail_smtp_url) or usual.smtp)
        )
        asyncio.run(root.check_mail(candidate(core, changes), "SMTP"))
        print(_("✓ The server accepts my login. I sent nothing."))
    save(core, changes)
