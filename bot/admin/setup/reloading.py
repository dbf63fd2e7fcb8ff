"""Applying edits to `.env`, by hand or by `ivy setup`, without a restart."""

import secrets

from bot.memory import journal
from bot.system import folders, instance
from bot.system.instance import Address
from config import env_file
from config.core import Core
from config.errors import UserError
from config.i18n import _
from config.settings import secret
from guard import outbox
from guard.outcomes import Hold
from guard.payloads import fingerprint
from guard.text import verbatim


def ensure_web_token(core: Core) -> None:
    if not core.settings.web_token:
        env_file.update(core.home, {"IVY_WEB_TOKEN": secrets.token_urlsafe(24)})
        core.reload_settings()


async def follow_settings(core: Core, url: str) -> None:
    applied = None
    async for _change in folders.watch(core, *core.settings_folders()):
        try:
            core.reload_settings()
            ensure_web_token(core)
        except UserError as problem:
            text = _("⚠️ I keep my previous settings, because .env has a mistake:")
            with core.write() as tx:
                cause = f"settings:{fingerprint(str(problem))[:12]}"
                outbox.alert(tx, cause, f"{text}\n\n{verbatim(str(problem))}")
        if core.settings is not applied:
            applied = core.settings
            instance.publish(core.home, Address(url, secret(applied.web_token)))
            with core.write() as tx:
                outbox.reconsider(tx, Hold.QUIET, Hold.WINDOW, Hold.FEES)
                journal.note_settings(tx)
