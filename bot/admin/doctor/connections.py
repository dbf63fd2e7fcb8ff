"""Channels, mail, calendars and the sandbox. Each is tried for real, and no message is sent."""

import socket
from collections.abc import AsyncIterator
from datetime import datetime, timedelta

import aiohttp

from bot.admin.setup.phones import trial_warning
from bot.channels.telegram import adapter as telegram_channel
from bot.channels.whatsapp import channel as whatsapp_channel
from bot.system.checks import (
    Finding,
    Installation,
    advise_running,
    failed,
    not_connected,
    ok,
    warning,
)
from config import mark_names
from config.i18n import _, moment
from config.settings import Settings, secret

_DEAF_AFTER = timedelta(minutes=3)


async def check_web(installation: Installation) -> AsyncIterator[Finding]:
    if not (address := installation.address):
        yield _why_not_running(installation.settings)
        return
    fix = _("The other findings or my log say why. If not, restart Ivy.")
    try:
        async with aiohttp.request("GET", f"{address.url}healthz") as response:
            health = f"{response.status} {await response.text()}"[:300]
    except aiohttp.ClientError:
        yield failed(_("Ivy runs, but does not answer at {url}.").format(url=address.url), fix)
        return
    if response.ok:
        yield ok(_("Ivy runs at {url}.").format(url=address.url))
    else:
        yield failed(_("Ivy runs, but /healthz says: {health}").format(health=health), fix)


def _why_not_running(settings: Settings) -> Finding:
    host, port = settings.web_host, settings.web_port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        text = _("I cannot listen on {host}:{port} ({cause}). Set another IVY_WEB_PORT.")
        fix = text.format(host=host, port=port, cause=error.strerror)
        return failed(_("Ivy is not running."), fix)
    return warning(_("Ivy is not running."), advise_starting())


def advise_starting() -> str:
    return _("Start her with `ivy`, or for good with `ivy service install`.")


async def check_telegram(installation: Installation) -> AsyncIterator[Finding]:
    """It never asks for updates, which would take them from the running Ivy."""
    settings = installation.settings
    if not settings.telegram_token:
        yield not_connected("telegram")
        return
    name = await telegram_channel.check(settings)
    if not settings.telegram_owner:
        yield _unpaired("telegram")
    elif await _has_webhook(settings):
        yield (failed if installation.address else warning)(
            _("@{name} has a webhook, which blocks polling.").format(name=name),
            _("A running Ivy removes it. If it returns, give the other program its own bot."),
        )
    elif since := _deaf_since(installation):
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


def _deaf_since(installation: Installation) -> datetime | None:
    if not (installation.address and installation.is_readable):
        return None
    with installation.read() as tx:
        mark = tx.mark(f"{mark_names.LISTENING}telegram")
    heard = datetime.fromisoformat(mark) if mark else tx.now
    return tx.local(heard) if tx.now - heard > _DEAF_AFTER else None


async def check_whatsapp(installation: Installation) -> AsyncIterator[Finding]:
    settings = installation.settings
    if not settings.whatsapp_from:
        yield not_connected("whatsapp")
        return
    if is_trial := await whatsapp_channel.check(settings):
        yield warning(*trial_warning())
    if not settings.whatsapp_owner:
        yield _unpaired("whatsapp")
    elif not settings.whatsapp_template:
        yield warning(
            _("Without a template I can write only for 24 hours after your last message."),
            advise_running("ivy setup whatsapp"),
        )
    elif not is_trial:
        yield ok(_("Twilio accepts my login, and your number is paired."))


def _unpaired(channel: str) -> Finding:
    fix = advise_running(f"ivy setup {channel}")
    return failed(_("The login works, but you are not paired yet."), fix)
