"""The mail step of `ivy setup`."""

import asyncio

from bot import main as root
from bot.cli.dialogue import ask, ask_secret, candidate, confirm, save
from config.addresses import bare
from config.core import Core
from config.errors import Problem
from config.i18n import _


def connect(core: Core) -> None:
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
