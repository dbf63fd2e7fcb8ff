"""An agent's file is written only after the owner's tap, and never over another."""

from bot.agent import folders
from bot.features.oversight.writes import HireAgent
from bot.features.team import agents
from config.core import Core
from config.i18n import _
from guard.outcomes import Accepted, Attempt, Failed
from guard.payloads import Write


class OversightWriter:
    def __init__(self, core: Core) -> None:
        self._home = core.home

    async def perform(self, write: Write) -> Attempt:
        assert isinstance(write, HireAgent)
        return await folders.attempt(lambda: self._hire(write), refused="unreadable")

    def _hire(self, write: HireAgent) -> Attempt:
        path = agents.files(self._home).get(write.name)
        if path and self._home.read(path) != write.text:
            advice = _("An agent of that name exists by now, so I left it alone.")
            return Failed("changed_meanwhile", advice, final=True)
        self._home.agents.mkdir(mode=0o700, exist_ok=True)
        self._home.write(f"agents/{write.name}.md", write.text)
        return Accepted()


WRITERS = {"oversight": OversightWriter}
