"""Connecting Telegram, and checking it."""

from collections.abc import AsyncIterator
from datetime import datetime, timedelta

import aiohttp

from bot.channels.telegram.updates import NAME
from bot.pipeline import pairing
from bot.system.checks import (
    Finding,
    Installation,
    failed,
    not_connected,
    not_paired,
    ok,
    warning,
)
from bot.system.setup import Connection, Dialog, Field, Step, removing
from config import mark_names
from config.core import Tx
from config.errors import UserError
from config.i18n import _, moment
from config.settings import Settings, secret

_FAILING_AFTER = timedelta(minutes=3)


def step(tx: Tx) -> Step:
    settings = tx.settings
    token = Field("IVY_TELEGRAM_TOKEN", _("Token"), settings.telegram_token, "secret")
    removal = removing(token.name, "IVY_TELEGRAM_OWNER")
    connection = Connection(_("Your Telegram bot"), removal, not settings.telegram_owner)
    return Step(
        NAME,
        "Telegram",
        _connect,
        [token],
        _("Chat, reminders and briefings on your phone"),
        [connection] if settings.telegram_token else [],
        _("In Telegram, send /newbot to @BotFather; it answers with a token."),
        question=_("Connect Telegram?"),
    )


async def _connect(dialog: Dialog) -> None:
    wanted = dialog.secret("IVY_TELEGRAM_TOKEN")
    if not (settings := dialog.candidate(wanted)).telegram_token:
        raise UserError(_("Telegram needs a token."))
    username = await dialog.call("telegram.username", settings)
    dialog.save(wanted)
    await pairing.offer_pairing(dialog, NAME, lambda code: pairing_link(username, code))


def pairing_link(username: str, code: str) -> str:
    return f"https://t.me/{username}?start={code}"


async def check(installation: Installation) -> AsyncIterator[Finding]:
    """Check the token and polling. Asking for updates would take them from the running Ivy."""
    settings = installation.settings
    if not settings.telegram_token:
        yield not_connected(NAME)
        return
    name = await installation.call("telegram.username")
    if not settings.telegram_owner:
        yield not_paired(NAME)
    elif await _has_webhook(settings):
        yield (failed if installation.address else warning)(
            _("@{name} has a webhook, which blocks polling.").format(name=name),
            _("A running Ivy removes it. If it returns, give the other program its own bot."),
        )
    elif since := _failing_since(installation):
        yield warning(
            _("Polling has not worked since {time}.").format(time=moment(since)),
            _("Another Ivy may be running with this token. Stop it, or give it its own bot."),
        )
    else:
        yield ok(_("@{name} is connected and paired.").format(name=name))


async def _has_webhook(settings: Settings) -> bool:
    base = str(settings.telegram_api_url).rstrip("/")
    url = f"{base}/bot{secret(settings.telegram_token)}/getWebhookInfo"
    async with aiohttp.request("POST", url) as response:
        return response.ok and bool((await response.json())["result"]["url"])


def _failing_since(installation: Installation) -> datetime | None:
    if not (installation.address and installation.is_readable):
        return None
    with installation.read() as tx:
        mark = tx.mark(mark_names.LISTENING + NAME)
    heard = datetime.fromisoformat(mark) if mark else tx.now
    return tx.local(heard) if tx.now - heard > _FAILING_AFTER else None
