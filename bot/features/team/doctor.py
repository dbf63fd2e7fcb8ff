"""What `ivy doctor` checks of the team: the agents' files and rights, and the sandbox."""

import asyncio
from collections.abc import AsyncIterator, Iterator

from bot.agent import quarantine
from bot.features.team import agents, sandbox
from bot.system.checks import (
    Finding,
    Installation,
    OfflineCheck,
    OnlineCheck,
    Skip,
    advise_running,
    failed,
    ok,
    warning,
)
from config.errors import UserError
from config.i18n import _

_PRIVATE = {"search_mail", "read_mail", "list_events"}
_ONLINE = {"search_web", "read_page"}


def check_agents(installation: Installation) -> Iterator[Finding]:
    home, team = installation.home, []
    if not home.agents.exists():
        raise Skip(_("The first start makes the team."))
    known = agents.files(home)
    for name, path in known.items():
        try:
            team.append(agent := agents.load(home, name))
        except UserError as error:
            yield broken_agent(path, error)
            continue
        if _PRIVATE & set(agent.tools) and _ONLINE & set(agent.tools):
            found = _("{name} may both read your mail or calendar and go on the web.")
            fix = _("Its searches could give private things away. Keep one kind in {path}.")
            yield warning(found.format(name=agent.title), fix.format(path=path))
    if known and agents.REVIEWER not in known:
        fix = advise_running(f"ivy agents add {agents.REVIEWER}")
        yield warning(_("The team has no reviewer."), fix)
    yield from quarantine.findings(installation, "agent")
    for agent in team:
        yield ok(f"{agent.name}: {', '.join(agent.tools) or _('none')}")
    if not known:
        raise Skip(_("There are none."))


def broken_agent(path: str, error: UserError) -> Finding:
    return failed(_("The agent in {path} cannot work.").format(path=path), error)


async def check_sandbox(installation: Installation) -> AsyncIterator[Finding]:
    if advice := await asyncio.to_thread(sandbox.missing):
        yield warning(_("There is no sandbox."), advice)
        return
    ran = await sandbox.run(["python3", "-c", "open('proof', 'w').write('ran')"], {})
    if ran.files.get("proof") == sandbox.FileData(b"ran"):
        yield ok(_("A script ran in it and returned a file."))
    else:
        found = _("A script failed in it: {output}").format(output=ran.output[-200:])
        yield failed(found, _("Compare this machine with docs/sandbox.md."))


CHECKS: list[OfflineCheck | OnlineCheck] = [
    OfflineCheck("agents", check_agents),
    OnlineCheck("sandbox", check_sandbox),
]
