"""A step of set-up as questions at a terminal."""

import asyncio
import signal
import textwrap
from collections.abc import Mapping

from bot import main as root
from bot.agent.models import gateway
from bot.pipeline import auth
from bot.system import terminal
from bot.system.setup import Dialog
from config.errors import UserError
from config.i18n import _


class TerminalDialog(Dialog):
    is_terminal = True

    async def run(self) -> None:
        # asyncio's own handler would let a waiting question swallow Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.step.intro:
            self.say(self.step.intro)
        if self.step.consent and not terminal.confirm(self.step.consent, default=False):
            return
        try:
            await self.step.run(self)
        finally:
            await gateway.close()

    def ask(self, name: str, usual: str = "", *, afresh: bool = False) -> str:
        field = self.fields[name]
        if field.options:
            return self.pick(name, field.options)
        return terminal.ask(field.label, usual if afresh else field.text or usual)

    def ask_secret(self, name: str) -> str:
        field = self.fields[name]
        keeping = _("{question}, or Enter to keep the present one").format(question=field.label)
        return terminal.ask_secret(keeping if field.present else field.label)

    def confirm(self, name: str) -> bool:
        return terminal.confirm(self.fields[name].label, default=bool(self.fields[name].present))

    def pick(self, name: str, found: Mapping[str, str]) -> str:
        field, keys = self.fields[name], list(found)
        default = keys.index(field.text) if field.text in keys else 0
        return keys[terminal.choose(field.label, list(found.values()), default)]

    def say(self, text: str) -> None:
        print(textwrap.fill(text, 88, break_long_words=False, break_on_hyphens=False))

    def progress(self, text: str) -> None:
        self.say(text)

    async def show_pairing(self, channel: str, link: str) -> None:
        """Waiting for it also proves that the owner's messages get through."""
        waiting, loop = asyncio.create_task(self._wait(channel, link)), asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, waiting.cancel)
        await asyncio.wait([waiting])
        loop.remove_signal_handler(signal.SIGINT)
        if not waiting.cancelled():
            waiting.result()

    async def _wait(self, channel: str, link: str) -> None:
        async with root.listening_for_pairing(self.core, channel):
            text = _("Open this link on your phone and start the chat. It works once, for an hour:")
            print(f"{text}\n  {link}")
            print(_("Waiting for that… (Ctrl-C goes on without waiting)"), flush=True)
            async for _tick in self.core.ticks():
                with self.core.read() as tx:
                    if not auth.awaits_pairing(tx, channel):
                        if auth.was_never_used(tx, channel):
                            raise UserError(_("The link has expired."))
                        break
        self.core.reload_settings()
        print(_("✓ Paired. I answer this account and no other."))
