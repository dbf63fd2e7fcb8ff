"""WhatsApp through Twilio: its webhooks, and the requests that set-up needs."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

from aiohttp import web
from multidict import MultiDict
from yarl import URL

from bot.channels import media_links
from bot.channels.adapter import Adapter
from bot.channels.whatsapp import inputs
from bot.channels.whatsapp.channel import WhatsAppChannel, connected
from bot.channels.whatsapp.errors import refusal
from bot.channels.whatsapp.inputs import INBOUND_FEE, WEBHOOK
from bot.pipeline import intake
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.phones import same_phone
from config.settings import Settings, secret
from guard import receipts, windows
from guard.outcomes import Accepted, Attempt, Failed, TryLater
from guard.receipts import FailureReport, Receipt

log = logging.getLogger(__name__)

LARGEST_REQUEST = 64_000
_RECEIPTS: dict[str, Receipt] = {
    "queued": "accepted",
    "sending": "accepted",
    "sent": "accepted",
    "delivered": "delivered",
    "read": "read",
}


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
        return _require(await api.submit_template(windows.reply_request_text(), settings.language))


def _require(attempt: Attempt) -> str:
    if isinstance(attempt, Accepted):
        return attempt.external_id or ""
    if attempt.why == "credentials":
        raise UserError(_("Twilio does not accept this account SID and token."))
    if isinstance(attempt, Failed):
        raise UserError(_("Twilio refused that. Its console says why, under Monitor → Errors."))
    raise UserError(_("I cannot reach Twilio. Check that this machine is online."))


class Webhooks:
    """Each checks the signature, stores what it got, and only then answers."""

    def __init__(self, core: Core, channel: WhatsAppChannel) -> None:
        self._core = core
        self._channel = channel

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post(WEBHOOK, self._message),
            web.post(f"{WEBHOOK}/status", self._status),
            media_links.route(self._core),
        ]

    async def _message(self, request: web.Request) -> web.Response:
        form = await self._verified(request)
        if "From" not in form:
            raise web.HTTPBadRequest
        # The account may have other numbers, and their conversations are not Ivy's.
        if same_phone(form.get("To", ""), self._core.settings.whatsapp_from or ""):
            await self._channel.catch_up.before(form["MessageSid"])
            for incoming in inputs.translate(form):
                intake.receive(self._core, incoming, fee=INBOUND_FEE)
        return _empty_answer()

    async def _status(self, request: web.Request) -> web.Response:
        form, ticket = await self._verified(request), request.query.get("ticket", "")
        status = form.get("MessageStatus", "")
        report: Receipt | FailureReport | None = _RECEIPTS.get(status)
        if status in ("failed", "undelivered"):
            report = refusal(form.get("ErrorCode", ""))
            refused = isinstance(report, Failed) and report.why == "refused"
            if refused and self._channel.can_do_without(request.query.get("form", "")):
                report = TryLater("plainer")
            if isinstance(report, TryLater):
                report = replace(report, was_accepted=True)
        if report:
            if report != "accepted":
                self._channel.confirmed(ticket)
            with self._core.write() as tx:
                receipts.note(tx, ticket, form["MessageSid"], report)
        return _empty_answer()

    async def _verified(self, request: web.Request) -> Mapping[str, str]:
        from twilio.request_validator import RequestValidator  # Only WhatsApp needs it loaded.

        settings = self._core.settings
        if not settings.whatsapp_from:
            raise web.HTTPNotFound
        body = await request.clone(client_max_size=LARGEST_REQUEST).read()
        form = MultiDict(URL.build(query_string=body.decode(errors="replace"), encoded=True).query)
        # Behind a proxy the request's own host and scheme are not what Twilio signed.
        url = settings.public(request.raw_path)
        signature = request.headers.get("X-Twilio-Signature", "")
        if not RequestValidator(secret(settings.twilio_auth_token)).validate(url, form, signature):
            if "X-Twilio-Webhooks-Signature-Settings" in request.headers:
                log.warning("a webhook is signed with a shared key; have Twilio use the auth token")
            else:
                log.warning(
                    "a webhook's signature does not match IVY_PUBLIC_URL and the auth token"
                )
            raise web.HTTPForbidden
        if "MessageSid" not in form:
            raise web.HTTPBadRequest
        return form


def _empty_answer() -> web.Response:
    return web.Response(text="<Response/>", content_type="text/xml")


SETUP_CALLS = {"whatsapp.account_type": _account_type, "whatsapp.template": _submit_template}
