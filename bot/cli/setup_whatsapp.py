"""The WhatsApp step of `ivy setup`."""

import asyncio
import textwrap
from urllib.parse import quote, urlencode

from bot import main as root
from bot.cli.dialogue import ask, ask_secret, candidate, confirm, save
from bot.cli.setup_pairing import pair
from config.core import Core
from config.errors import Problem
from config.i18n import _
from config.settings import secret
from guard import windows

SANDBOX = "whatsapp:+14155238886"


def connect(core: Core) -> None:
    _say(
        _(
            "Know two things first. Since January 2026 Meta bars general-purpose AI assistants "
            "from its WhatsApp platform in most countries, and may block your number; no exemption "
            "for personal use is known. And Meta and Twilio bill per message. Telegram has neither "
            "drawback."
        )
    )
    if not confirm(_("Go on with WhatsApp?"), default=False):
        return
    _account(core)
    in_sandbox = core.settings.whatsapp_from == SANDBOX
    _say(_("In Twilio's console, set “When a message comes in” for this sender to (POST):"))
    print(f"  {root.whatsapp_webhook(core.settings)}")
    if in_sandbox:
        _say(
            _(
                "Then join the sandbox from your phone with its `join` code. Membership lapses "
                "after three days, and I cannot write to you until you join again."
            )
        )
    _say(_("The next step tests that address: if it never ends, Twilio cannot reach me there."))
    number = (core.settings.whatsapp_from or "").removeprefix("whatsapp:+")
    pair(core, "whatsapp", lambda code: f"https://wa.me/{number}?{_prefilled(code)}")
    if in_sandbox:
        _say(_("The sandbox takes no templates of your own, so after 24 silent hours I must wait."))
    else:
        _knock(core)
    if core.settings.telegram_owner:
        first = confirm(_("Send reminders and briefings to WhatsApp, not Telegram?"), default=False)
        save(core, {"IVY_PREFERRED_CHANNEL": "whatsapp" if first else "telegram"})


def _account(core: Core) -> None:
    present = core.settings
    changes = {
        "IVY_TWILIO_ACCOUNT_SID": ask(_("Twilio account SID"), present.twilio_account_sid or ""),
        "IVY_TWILIO_AUTH_TOKEN": ask_secret(_("Twilio auth token"))
        or secret(present.twilio_auth_token),
        "IVY_WHATSAPP_FROM": ask(
            _("Ivy's WhatsApp number; Twilio's sandbox has +14155238886"),
            (present.whatsapp_from or SANDBOX).removeprefix("whatsapp:"),
        ),
    }
    text = _(
        "Twilio has to reach me at a public HTTPS address. Have a proxy or tunnel pass "
        "/webhooks/ and /media/ to port {port} of this machine."
    )
    _say(text.format(port=present.web_port))
    changes["IVY_PUBLIC_URL"] = ask(_("Public address"), str(present.public_url or ""))
    if not changes["IVY_PUBLIC_URL"].startswith("https://"):
        raise Problem(_("The public address has to start with https://."))
    asyncio.run(root.check_whatsapp(candidate(core, changes)))
    print(_("✓ Twilio accepts the account."))
    save(core, changes)


def _knock(core: Core) -> None:
    text = _(
        "WhatsApp lets me write only within 24 hours of your last message. After that I can "
        "knock once, with a template that Meta has approved: “{text}”"
    )
    _say(text.format(text=windows.knock_text()))
    if confirm(_("Create and submit that template?"), default=not core.settings.whatsapp_template):
        template = asyncio.run(root.submit_knock(core.settings))
        save(core, {"IVY_WHATSAPP_TEMPLATE": template})
        print(
            _("✓ Submitted as {sid}. Twilio's console shows when it is approved.").format(
                sid=template
            )
        )


def _prefilled(code: str) -> str:
    return urlencode({"text": f"/start {code}"}, quote_via=quote)


def _say(text: str) -> None:
    print(textwrap.fill(text, 88))
