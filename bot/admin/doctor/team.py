"""What the owner has added to Ivy: agents and their rights, skills and MCP servers."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select

from bot.admin.doctor.installation import Installation
from bot.agent import quarantine
from bot.features.mcp import catalogue
from bot.features.oversight import base_agents
from bot.features.skills import disk, scan
from bot.features.team import agents
from bot.system.checks import Finding, Skip, advise_running, failed, ok, warning
from config.errors import UserError
from config.home import BASE_AGENTS
from config.i18n import _
from config.mcp_file import Server
from config.tables.skills import skill_versions, skills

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
            yield _broken(path, error)
            continue
        if _PRIVATE & set(agent.tools) and _ONLINE & set(agent.tools):
            found = _("{name} may both read your mail or calendar and go on the web.")
            fix = _("Its searches could give private things away. Keep one kind in {path}.")
            yield warning(found.format(name=agent.title), fix.format(path=path))
    for path in (f"agents/base/{name}.md" for name in BASE_AGENTS):
        try:
            if (home.path / path).exists():
                base_agents.read(home, path)
        except UserError as error:
            yield _broken(path, error)
    if known and agents.REVIEWER not in known:
        fix = advise_running(f"ivy agents add {agents.REVIEWER}")
        yield warning(_("The team has no reviewer."), fix)
    yield from _in_quarantine(installation, "agent")
    for agent in team:
        yield ok(f"{agent.name}: {', '.join(agent.tools) or _('none')}")
    if not known:
        raise Skip(_("There are none."))


def _broken(path: str, error: UserError) -> Finding:
    return failed(_("The agent in {path} cannot work.").format(path=path), error)


def check_skills(installation: Installation) -> Iterator[Finding]:
    in_use = {}
    if installation.is_readable:
        with installation.read() as tx:
            used = select(skill_versions).join(skills, skills.c.version_id == skill_versions.c.id)
            in_use = {version.name: version for version in tx.rows(used)}
    folders = sorted(disk.stamps(installation.home))
    for name in folders:
        try:
            skill = disk.read(disk.root(installation.home) / name, f"skills/{name}", name)
        except UserError as error:
            yield warning(_("I cannot take over the skill {name}.").format(name=name), str(error))
            continue
        if (version := in_use.get(name)) and version.hash == skill.hash:
            yield ok(f"{name}: {_('score {score}').format(score=version.score)}")
        elif (report := scan.scan(skill)).score > scan.THRESHOLD:
            found = _("skills/{name} holds content that you have not accepted.").format(name=name)
            fix = _("Read it, then decide on its card (/approvals), or delete the folder.")
            yield warning(f"{found} {report.verdict}", fix)
        else:
            yield ok(
                _("{name} is not in use as it is now.").format(name=name) + f" {report.verdict}"
            )
    yield from _in_quarantine(installation, "skill")
    if not folders:
        raise Skip(_("There are none."))


def check_mcp(installation: Installation) -> Iterator[Finding]:
    """No server is started: what Ivy last saw of each has to do."""
    file = installation.settings.mcp
    if file.mistake:
        yield failed(_("mcp.json has a mistake."), file.mistake)
    elif not file.servers:
        raise Skip(_("There are none."))
    for name, server in file.servers.items():
        if trouble := _trouble(installation, server):
            found = _("The server {name} does not work: {cause}").format(name=name, cause=trouble)
            yield warning(found, _("Correct its entry in mcp.json; see docs/mcp.md."))
        else:
            yield ok(_("The entry for {name} is in order.").format(name=name))
    yield from _in_quarantine(installation, "server")


def _trouble(installation: Installation, server: Server) -> str | None:
    if installation.is_readable:
        with installation.read() as tx:
            if last := catalogue.last_try(tx, server):
                return str(last.trouble or "")
    command = Path(server.command).expanduser()
    is_relative = "/" in server.command and not command.is_absolute()
    if server.url or is_relative or shutil.which(command, path=server.env.get("PATH")):
        return None
    return _("I cannot find its command. Give the full path, and the rest as args.")


def _in_quarantine(installation: Installation, kind: str) -> Iterator[Finding]:
    if not installation.is_readable:
        return
    with installation.read() as tx:
        rows = quarantine.every(tx)
    for row in rows:
        if row.subject.startswith(f"{kind}:"):
            yield warning(
                _("{subject} is in quarantine.").format(subject=quarantine.in_words(row.subject)),
                _("If you trust it again, send me `/tasks lift {id}`.").format(id=row.task_id),
            )
