"""What `ivy doctor` checks of the base agents."""

from collections.abc import Iterator

from bot.features.oversight import base_agents
from bot.features.team.doctor import broken_agent
from bot.system.checks import Finding, Installation, OfflineCheck
from config.errors import UserError
from config.home import BASE_AGENTS


def check_base_agents(installation: Installation) -> Iterator[Finding]:
    home = installation.home
    for path in (f"agents/base/{name}.md" for name in BASE_AGENTS):
        try:
            if (home.path / path).exists():
                base_agents.read(home, path)
        except UserError as error:
            yield broken_agent(path, error)


CHECKS = [OfflineCheck("agents", check_base_agents)]
