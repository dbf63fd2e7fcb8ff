"""WhatsApp through Twilio: its sender and webhooks, and the requests that set-up needs."""

from collections.abc import Callable

from bot.channels.adapter import Adapter
from bot.channels.whatsapp import inputs
from bot.channels.whatsapp.channel import WhatsAppChannel, connected
from bot.channels.whatsapp.webhook import Webhooks
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.settings import Settings
from guard import windows
from guard.outcomes import Accepted, Attempt, Failed


def connect(core: Core, announce: Callable[[str], None]) -> Adapter:
    channel = WhatsAppChannel(core)
    return Adapter(
        [channel],
        Webhooks(core, channel).routes(),
        keep_connected=channel.run,
        fetch=lambda url: inputs.fetch(core.settings, url),
    )


async def _account_type(settings: Settings) -> str:
    """Return "Trial" or "Full". Raises UserError unless Twilio accepts the login."""
    async with connected(settings) as api:
        kind = await api.account_type()
    return kind if isinstance(kind, str) else _require(kind)


async def _submit_template(settings: Settings) -> str:
    """Create the template that asks for a reply, submit it to Meta, and return its SID."""
    async with connected(settings) as api:
        return _require(await api.create_knock(windows.knock_text(), settings.language))


def _require(attempt: Attempt) -> str:
    if isinstance(attempt, Accepted):
        return attempt.external_id or ""
    if attempt.why == "credentials":
        raise UserError(_("Twilio does not accept this account SID and token."))
    if isinstance(attempt, Failed):
        raise UserError(_("Twilio refused that. Its console says why, under Monitor → Errors."))
    raise UserError(_("I cannot reach Twilio. Check that this machine is online."))


SETUP_CALLS = {"whatsapp.account_type": _account_type, "whatsapp.template": _submit_template}
