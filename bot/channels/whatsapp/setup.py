"""Connecting WhatsApp, and checking it."""

from collections.abc import AsyncIterator
from urllib.parse import quote, urlencode

from bot.channels.whatsapp.inputs import NAME, RETRY_OPTIONS, WEBHOOK
from bot.pipeline import pairing
from bot.system.checks import (
    Finding,
    Installation,
    advise_running,
    not_connected,
    not_paired,
    ok,
    warning,
)
from bot.system.setup import Connection, Dialog, Field, Step, removing
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.phones import TWILIO_SANDBOX
from config.settings import Settings
from guard import windows


def step(tx: Tx) -> Step:
    settings = tx.settings
    number = (settings.whatsapp_from or TWILIO_SANDBOX).removeprefix("whatsapp:")
    fields = [
        Field("IVY_TWILIO_ACCOUNT_SID", _("Twilio account SID"), settings.twilio_account_sid),
        Field(
            "IVY_TWILIO_AUTH_TOKEN", _("Twilio auth token"), settings.twilio_auth_token, "secret"
        ),
        Field(
            "IVY_WHATSAPP_FROM",
            _("Ivy's WhatsApp number; Twilio's sandbox has +14155238886"),
            number,
        ),
        Field(
            "IVY_PUBLIC_URL",
            _("Public address"),
            settings.public_url,
            hint=_address_advice(settings),
        ),
        Field(
            "template",
            _("Create and submit a template that asks you to reply?"),
            not settings.whatsapp_template,
            "switch",
            hint=_template_advice(),
        ),
    ]
    if settings.telegram_owner:
        question = _("Send reminders and briefings to WhatsApp, not Telegram?")
        fields.append(Field("first", question, settings.preferred_channel == NAME, "switch"))
    account = "IVY_TWILIO_ACCOUNT_SID", "IVY_TWILIO_AUTH_TOKEN"
    removal = removing(*account, "IVY_WHATSAPP_FROM", "IVY_WHATSAPP_OWNER", "IVY_WHATSAPP_TEMPLATE")
    connection = Connection(number, removal, not settings.whatsapp_owner)
    return Step(
        NAME,
        "WhatsApp",
        _connect,
        fields,
        _("Through Twilio, with fees; needs a public address"),
        [connection] if settings.whatsapp_from else [],
        _(
            "Know two things first. Since January 2026 Meta bars general-purpose AI assistants "
            "from its WhatsApp platform in most countries, and may block your number; no exemption "
            "for personal use is known. And Meta and Twilio bill per message. Telegram has neither "
            "drawback."
        ),
        _("Go on with WhatsApp?"),
        question=_("Connect WhatsApp?"),
    )


def _address_advice(settings: Settings) -> str:
    return _(
        "Twilio has to reach me at a public HTTPS address. Have a proxy or tunnel pass "
        "/webhooks/ and /media/ to port {port} of this machine."
    ).format(port=settings.web_port)


def _template_advice() -> str:
    return _(
        "WhatsApp lets me write only within 24 hours of your last message. After that I can "
        "ask you once to reply, with a template that Meta has approved: “{text}”"
    ).format(text=windows.reply_request_text())


async def _connect(dialog: Dialog) -> None:
    await _account(dialog)
    settings = dialog.core.settings
    in_sandbox = settings.whatsapp_from == TWILIO_SANDBOX
    dialog.say(_("In Twilio's console, set “When a message comes in” for this sender to (POST):"))
    dialog.say(settings.public(WEBHOOK + RETRY_OPTIONS))
    if in_sandbox:
        dialog.say(
            _(
                "Then join the sandbox from your phone with its `join` code. Membership lapses "
                "after three days, and I cannot write to you until you join again."
            )
        )
    dialog.say(
        _("The next step tests that address: if it never ends, Twilio cannot reach me there.")
    )
    number = (settings.whatsapp_from or "").removeprefix("whatsapp:+")
    await pairing.offer_pairing(
        dialog, NAME, lambda code: f"https://wa.me/{number}?{_prefilled(code)}"
    )
    if in_sandbox:
        dialog.say(
            _("The sandbox takes no templates of your own, so after 24 silent hours I must wait.")
        )
    else:
        await _offer_template(dialog)
    if "first" in dialog.fields:
        dialog.save({"IVY_PREFERRED_CHANNEL": NAME if dialog.confirm("first") else "telegram"})


async def _account(dialog: Dialog) -> None:
    wanted = {
        **dialog.setting("IVY_TWILIO_ACCOUNT_SID"),
        **dialog.secret("IVY_TWILIO_AUTH_TOKEN"),
        **dialog.setting("IVY_WHATSAPP_FROM", TWILIO_SANDBOX),
    }
    dialog.progress(_address_advice(dialog.core.settings))
    wanted |= dialog.setting("IVY_PUBLIC_URL")
    if not (wanted["IVY_PUBLIC_URL"] or "").startswith("https://"):
        raise UserError(_("The public address has to start with https://."))
    is_trial = await dialog.call("whatsapp.account_type", dialog.candidate(wanted)) == "Trial"
    dialog.say(_("✓ Twilio accepts the account."))
    if is_trial:
        dialog.say(f"⚠️ {' '.join(_trial_warning())}")
    dialog.save(wanted)


def _trial_warning() -> tuple[str, str]:
    """Return what is wrong with a trial account, and the fix."""
    return (
        _("This is a Twilio trial account. It can send only Twilio's templates, not my replies."),
        _("Upgrade the account in Twilio's console."),
    )


async def _offer_template(dialog: Dialog) -> None:
    dialog.progress(_template_advice())
    if dialog.confirm("template"):
        template = await dialog.call("whatsapp.template", dialog.core.settings)
        dialog.save({"IVY_WHATSAPP_TEMPLATE": template})
        text = _("✓ Submitted as {sid}. Twilio's console shows when it is approved.")
        dialog.say(text.format(sid=template))


def _prefilled(code: str) -> str:
    return urlencode({"text": f"/start {code}"}, quote_via=quote)


async def check(installation: Installation) -> AsyncIterator[Finding]:
    settings = installation.settings
    if not settings.whatsapp_from:
        yield not_connected(NAME)
        return
    if is_trial := await installation.call("whatsapp.account_type") == "Trial":
        yield warning(*_trial_warning())
    if not settings.whatsapp_owner:
        yield not_paired(NAME)
    elif not settings.whatsapp_template:
        yield warning(
            _("Without a template I can write only for 24 hours after your last message."),
            advise_running("ivy setup whatsapp"),
        )
    elif not is_trial:
        yield ok(_("Twilio accepts my login, and your number is paired."))
