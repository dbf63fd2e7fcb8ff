"""Writes USER.md. Only the dispatcher calls this, after the owner's tap."""

from bot.agent import folders
from bot.features.profile.writes import SaveProfile
from config.core import Core
from config.i18n import _
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write, fingerprint


class ProfileWriter:
    def __init__(self, core: Core) -> None:
        self._home = core.home

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, SaveProfile)
        return await folders.attempt(lambda: self._save(write), refused="unreadable")

    def _save(self, write: SaveProfile) -> Attempt:
        present, wanted = self._home.read("USER.md"), f"{write.text}\n"
        if present == wanted:
            return Accepted()
        if fingerprint(present) != write.replaces:
            advice = _("USER.md has changed since I wrote that, so I left it alone. Ask me again.")
            return Failed("changed_meanwhile", advice)
        if self._home.knows_owner():
            self._home.write("USER.previous.md", present)
        self._home.write("USER.md", wanted)
        return Accepted()


WRITERS = {"home": ProfileWriter}
