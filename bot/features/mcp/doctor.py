"""What `ivy doctor` checks of the MCP servers."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from bot.agent import quarantine
from bot.features.mcp import catalogue
from bot.system.checks import (
    Finding,
    Installation,
    OfflineCheck,
    Skip,
    failed,
    ok,
    warning,
)
from config.i18n import _
from config.mcp_file import Server


def check_mcp(installation: Installation) -> Iterator[Finding]:
    """Check each server by what Ivy last saw of it. None is started."""
    file = installation.settings.mcp
    if file.mistake:
        yield failed(_("mcp.json has a mistake."), file.mistake)
    elif not file.servers:
        raise Skip(_("There are none."))
    for name, server in file.servers.items():
        if cause := _fault_of(installation, server):
            found = _("The server {name} does not work: {cause}").format(name=name, cause=cause)
            yield warning(found, _("Correct its entry in mcp.json; see docs/mcp.md."))
        else:
            yield ok(_("The entry for {name} is in order.").format(name=name))
    yield from quarantine.findings(installation, "server")


def _fault_of(installation: Installation, server: Server) -> str | None:
    if installation.is_readable:
        with installation.read() as tx:
            if last := catalogue.last_try(tx, server):
                return str(last.trouble or "")
    command = Path(server.command).expanduser()
    is_relative = "/" in server.command and not command.is_absolute()
    if server.url or is_relative or shutil.which(command, path=server.env.get("PATH")):
        return None
    return _("I cannot find its command. Give the full path, and the rest as args.")


CHECKS = [OfflineCheck("mcp", check_mcp)]
