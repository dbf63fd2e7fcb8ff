"""Connecting Telegram and WhatsApp."""

from collections.abc import Callable
from urllib.parse import quote, urlencode

from bot.channels.telegram import adapter as telegram_channel
from bot.channels.whatsapp import channel as whatsapp_channel
from bot.channels.whatsapp import inputs
from bot.pipeline import auth
from bot.system.setting_changes import removing
from bot.system.setup import Connection, Dialog, Field, Step
from config.core import Tx
from config.errors import UserError
from config.i18n import _
from config.phones import TWILIO_SANDBOX
from config.settings import Settings
from guard import windows


def telegram(tx: Tx) -> Step:
    settings = tx.settings
    token = Field("IVY_TELEGRAM_TOKEN", _("Token"), settings.telegram_token, "secret")
    removal = removing(token.name, "IVY_TELEGRAM_OWNER")
    connection = Connection(_("Your Telegram bot"), removal, not settings.telegram_owner)
    return Step(
        "telegram",
        "Telegram",
        _connect_telegram,
        [token],
        _("Chat, reminders and briefings on your phone"),
        [connection] if settings.telegram_token else [],
        _("In Telegram, send /newbot to @BotFather; it answers with a token."),
        question=_("Connect Telegram?"),
    )


async def _connect_telegram(dialog: Dialog) -> None:
    wanted = dialog.secret("IVY_TELEGRAM_TOKEN")
    if not (settings := dialog.candidate(wanted)).telegram_token:
        raise UserError(_("Telegram needs a token."))
    username = await telegram_channel.check(settings)
    dialog.save(wanted)
    await _pair(dialog, "telegram", lambda code: telegram_channel.pairing_link(username, code))


def whatsapp(tx: Tx) -> Step:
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
        Field("IVY_PUBLIC_URL", _("Public address"), settings.public_url, hint=_reach(settings)),
        Field(
            "knock",
            _("Create and submit a template for knocking?"),
            not settings.whatsapp_template,
            "switch",
            hint=_knocking(),
        ),
    ]
    if settings.telegram_owner:
        question = _("Send reminders and briefings to WhatsApp, not Telegram?")
        fields.append(Field("first", question, settings.preferred_channel == "whatsapp", "switch"))
    account = "IVY_TWILIO_ACCOUNT_SID", "IVY_TWILIO_AUTH_TOKEN"
    removal = removing(*account, "IVY_WHATSAPP_FROM", "IVY_WHATSAPP_OWNER", "IVY_WHATSAPP_TEMPLATE")
    connection = Connection(number, removal, not settings.whatsapp_owner)
    return Step(
        "whatsapp",
        "WhatsApp",
        _connect_whatsapp,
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


def _reach(settings: Settings) -> str:
    return _(
        "Twilio has to reach me at a public HTTPS address. Have a proxy or tunnel pass "
        "/webhooks/ and /media/ to port {port} of this machine."
    ).format(port=settings.web_port)


def _knocking() -> str:
    return _(
        "WhatsApp lets me write only within 24 hours of your last message. After that I can "
        "knock once, with a template that Meta has approved: “{text}”"
    ).format(text=windows.knock_text())


async def _connect_whatsapp(dialog: Dialog) -> None:
    await _account(dialog)
    settings = dialog.core.settings
    in_sandbox = settings.whatsapp_from == TWILIO_SANDBOX
    dialog.say(_("In Twilio's console, set “When a message comes in” for this sender to (POST):"))
    dialog.say(settings.public(inputs.WEBHOOK + whatsapp_channel.RETRY_OPTIONS))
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
    await _pair(dialog, "whatsapp", lambda code: f"https://wa.me/{number}?{_prefilled(code)}")
    if in_sandbox:
        dialog.say(
            _("The sandbox takes no templates of your own, so after 24 silent hours I must wait.")
        )
    else:
        await _knock(dialog)
    if "first" in dialog.fields:
        dialog.save(
            {"IVY_PREFERRED_CHANNEL": "whatsapp" if dialog.confirm("first") else "telegram"}
        )


async def _account(dialog: Dialog) -> None:
    wanted = {
        **dialog.setting("IVY_TWILIO_ACCOUNT_SID"),
        **dialog.secret("IVY_TWILIO_AUTH_TOKEN"),
        **dialog.setting("IVY_WHATSAPP_FROM", TWILIO_SANDBOX),
    }
    dialog.progress(_reach(dialog.core.settings))
    wanted |= dialog.setting("IVY_PUBLIC_URL")
    if not (wanted["IVY_PUBLIC_URL"] or "").startswith("https://"):
        raise UserError(_("The public address has to start with https://."))
    is_trial = await whatsapp_channel.check(dialog.candidate(wanted))
    dialog.say(_("✓ Twilio accepts the account."))
    if is_trial:
        dialog.say(f"⚠️ {' '.join(trial_warning())}")
    dialog.save(wanted)


def trial_warning() -> tuple[str, str]:
    """Return what is wrong with a trial account, and the fix."""
    return (
        _("This is a Twilio trial account. It can send only Twilio's templates, not my replies."),
        _("Upgrade the account in Twilio's console."),
    )


async def _knock(dialog: Dialog) -> None:
    dialog.progress(_knocking())
    if dialog.confirm("knock"):
        template = await whatsapp_channel.submit_knock(dialog.core.settings)
        dialog.save({"IVY_WHATSAPP_TEMPLATE": template})
        text = _("✓ Submitted as {sid}. Twilio's console shows when it is approved.")
        dialog.say(text.format(sid=template))


def _prefilled(code: str) -> str:
    return urlencode({"text": f"/start {code}"}, quote_via=quote)


async def _pair(dialog: Dialog, channel: str, link_for: Callable[[str], str]) -> None:
    with dialog.core.write() as tx:
        link = link_for(auth.new_pairing_code(tx, channel))
    await dialog.show_pairing(channel, link)
