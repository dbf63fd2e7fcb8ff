"""The home folder: who may read and write it, and whether there is room."""

import os
import shlex
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.admin.doctor.installation import LocalInstallation
from bot.system.checks import Finding, advise_running, failed, ok, warning
from config import disk, mcp_file
from config.home import IDENTITY_FILES
from config.i18n import _, number

_TOO_LITTLE_MB = 50
_INSTRUCTIONS = (*IDENTITY_FILES, mcp_file.NAME, "agents", "context", "routines", "skills")


def check_permissions(installation: LocalInstallation) -> Iterable[Finding]:
    home = installation.home
    nearest = _nearest(home.path)
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        found = _("{path} is not a folder that I may write to.").format(path=nearest)
        return [failed(found, _("Run Ivy as its owner, or point IVY_HOME at another folder."))]
    if nearest != home.path:
        found = _("There is no home folder at {path} yet.").format(path=home.path)
        return [warning(found, _("Run `ivy setup` or `ivy` to make it, or correct IVY_HOME."))]
    wrong = [*_out_of_reach(installation), *_open_to_others(installation)]
    return wrong or [ok(_("Only you can open {path}.").format(path=home.path))]


def _out_of_reach(installation: LocalInstallation) -> Iterator[Finding]:
    home = installation.home
    needs = dict.fromkeys((home.data, home.run, home.workspace), os.R_OK | os.W_OK | os.X_OK)
    needs |= dict.fromkeys(home.data.glob("ivy.db*"), os.R_OK | os.W_OK)
    needs |= {home.path / name: os.R_OK for name in (".env", *_INSTRUCTIONS)}
    for path, access in needs.items():
        if _mode(path) is not None and not os.access(path, access):
            quoted = shlex.quote(str(path))
            yield failed(
                _("I may not use {path}.").format(path=path),
                advise_running(f"sudo chown -R {os.getuid()} {quoted} && chmod -R u+rwX {quoted}"),
            )


def _open_to_others(installation: LocalInstallation) -> Iterator[Finding]:
    home, settings = installation.home, installation.valid_settings
    private = [home.path, home.env_file, home.data, home.run]
    if settings and settings.mcp.secrets:
        private.append(home.path / mcp_file.NAME)
    is_unlocked = home.path.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH)
    for path in private:
        if (mode := _mode(path)) and mode & (stat.S_IRWXG | stat.S_IRWXO):
            report = failed if is_unlocked and path.is_file() else warning
            found = _("{path} is open to other users (mode {mode}).")
            yield report(
                found.format(path=path, mode=f"{mode:o}"),
                advise_running(f"chmod {700 if path.is_dir() else 600} {shlex.quote(str(path))}"),
            )
    for path in (*(home.path / name for name in _INSTRUCTIONS), *home.agents.glob("*")):
        if path not in private and (_mode(path) or 0) & stat.S_IWOTH:
            yield warning(
                _("Any user may change {path}, and with it what I do.").format(path=path),
                advise_running(f"chmod -R go-w {shlex.quote(str(path))}"),
            )


def check_disk(installation: LocalInstallation) -> Iterator[Finding]:
    path = _nearest(installation.home.data)
    free = disk.free_mb(path)
    found = _("{size} MB are free.").format(size=number(free))
    if free >= disk.LITTLE_MB:
        yield ok(found)
    else:
        fix = _("Make room on the disk of {path}. A lower IVY_BACKUP_KEEP keeps fewer backups.")
        yield (failed if free < _TOO_LITTLE_MB else warning)(found, fix.format(path=path))


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if _mode(each) is not None)


def _mode(path: Path) -> int | None:
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except OSError:
        return None
