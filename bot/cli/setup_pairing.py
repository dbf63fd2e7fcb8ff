"""Pairing the owner's phone during `ivy setup`. It also proves that their messages get through."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from bot import main as root
from bot.pipeline import auth
from config.core import Core
from config.errors import Problem
from config.i18n import _


def pair(core: Core, channel: str, link_for: Callable[[str], str]) -> None:
    with core.write() as tx:
        link = link_for(auth.new_pairing_code(tx, channel))
    with suppress(KeyboardInterrupt):
        asyncio.run(_wait(core, channel, link))


async def _wait(core: Core, channel: str, link: str) -> None:
    async with root.listening_for_pairing(core, channel):
        text = _("Open this link on your phone and start the chat. It works once, for an hour:")
        print(f"{text}\n  {link}")
        print(_("Waiting for that… (Ctrl-C goes on without waiting)"), flush=True)
        async for _tick in core.watch():
            with core.read() as tx:
                if not auth.awaits_pairing(tx, channel):
                    if auth.was_never_used(tx, channel):
                        raise Problem(_("The link has expired."))
                    break
    core.reload_settings()
    print(_("✓ Paired. I answer this account and no other."))
