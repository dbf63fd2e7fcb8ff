"""Upgrade and rollback, which switch code and data together. Ivy is never looked up by name."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib import metadata
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sqlalchemy import URL

from bot.backup import loading, restoring, schema
from bot.backup.loading import OfflineCore
from bot.backup.restoring import exclusively
from bot.system import scratch, versions
from bot.system.versions import ROOT, Step, Versions
from config.errors import UserError
from config.home import Home
from config.i18n import _

_MIGRATE = "bot.backup.migrate"
_GIT_ADDRESS = re.compile(r"(?:git\+)?((?:https|ssh|file)://[^#]+|\w[\w.-]*@[^#]+)(?:#(\w.*))?")
_LAST_LINES = 15
_ORIGIN = "direct_url.json"


def upgrade(home: Home, given: str | None, now: datetime) -> Path:
    """Install a new version and switch to it. Returns the backup for a rollback."""
    core = OfflineCore.at(home, now)
    schema.refuse_half_restored(home)
    with exclusively(home):
        before = versions.read(home)
        last = before.steps[-1].source if before.steps else None
        source = _checked(given or last or _origin())
        (home.path / versions.FOLDER).mkdir(mode=0o700, exist_ok=True)
        folder = Path(mkdtemp(prefix=f"{now:%Y-%m-%d}-", dir=home.path / versions.FOLDER))
        try:
            backup = _upgrade(core, before, source, folder)
        except (UserError, OSError) as cause:
            shutil.rmtree(folder)
            text = _("I did not upgrade, and code and data are as they were.")
            raise UserError(f"{text}\n\n{cause}") from cause
        _remove_unused(home)
    return backup


def _upgrade(core: OfflineCore, before: Versions, source: str, folder: Path) -> Path:
    home, env = core.home, versions.environment(core.home)
    with scratch.folder(home.data) as work:
        print(_("Installing the new version…"), flush=True)
        _install(source, folder, before.libraries, work, env)
        backup, manifest = core.back_up("before-upgrade")
        step = Step(folder.name, source, str(backup))
        print(_("Trying it on a copy of your data…"), flush=True)
        copy = loading.stage(backup, manifest, work, core)
        on_copy = {
            **env,
            "IVY_DATABASE_URL": URL.create("sqlite", database=str(copy)).render_as_string(),
        }
        _run(versions.command(home, step, _MIGRATE), on_copy)
        _require_doctor_passes(versions.command(home, step, "bot.cli"), on_copy)
    # The code goes first: cut off here, its next start migrates.
    replace(before, steps=[*before.steps, step]).save(home)
    try:
        _run(versions.command(home, step, _MIGRATE), env)
    except UserError:
        before.save(home)  # A migration is one transaction.
        raise
    return backup


def _require_doctor_passes(ivy: list[str], env: dict[str, str]) -> None:
    doctor = [*ivy, "doctor", "--offline"]
    done = subprocess.run(doctor, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        text = _("The new version's `ivy doctor --offline` fails:")
        raise UserError(f"{text}\n{done.stdout}{done.stderr}".strip())


def switch_back(home: Home, now: datetime, ask: Callable[[str], None]) -> Path:
    """Switch to the earlier code. Returns the backup that it must restore before it can start.

    `ask` gets the preview before anything changes, and raises to cancel.
    """
    core = OfflineCore.at(home, now)
    schema.refuse_half_restored(home)
    with exclusively(home):
        present, backup = _last_upgrade(home)
        ask(_preview(core, present, backup))
        schema.note_restoring(home, backup)
        replace(present, steps=present.steps[:-1]).save(home)
        _remove_unused(home)
    return backup


def preview_rollback(home: Home, now: datetime) -> str:
    return _preview(OfflineCore.at(home, now), *_last_upgrade(home))


def _last_upgrade(home: Home) -> tuple[Versions, Path]:
    if not (present := versions.read(home)).steps:
        raise UserError(
            _(
                "There is no `ivy upgrade` to take back. After `git pull` or a new "
                "installation, install the earlier code, and it names the backup to restore."
            )
        )
    return present, Path(present.steps[-1].backup)


def _preview(core: OfflineCore, present: Versions, backup: Path) -> str:
    """Get the preview from the code that is to restore: this one may be too old for the backup."""
    if not present.steps[:-1]:
        return restoring.dry_run(core.home, backup, core.now)
    earlier = versions.command(core.home, present.steps[-2], "bot.cli")
    return _run([*earlier, "restore", "--dry-run", backup], versions.environment(core.home))


def _remove_unused(home: Home) -> None:
    used = {step.name for step in versions.read(home).steps}
    for folder in (home.path / versions.FOLDER).glob("*/"):
        if folder.is_dir() and folder.name not in used:
            shutil.rmtree(folder, ignore_errors=True)


def _run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> str:
    """Run a program and return its output. Raises UserError with its last lines."""
    try:
        done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise UserError(f"{command[0]}: {error.strerror}") from error
    if done.returncode:
        raise UserError("\n".join((done.stdout + done.stderr).splitlines()[-_LAST_LINES:]))
    return done.stdout.strip()


def _origin() -> str:
    """Return where this Ivy came from: a clone's upstream, or what pipx or uv was given."""
    with suppress(UserError, metadata.PackageNotFoundError, KeyError):
        if (ROOT / ".git").exists():
            git = ("git", "-C", ROOT)
            remote, _slash, branch = _run([*git, "rev-parse", "--abbrev-ref", "@{u}"]).partition(
                "/"
            )
            url = _run([*git, "remote", "get-url", remote])
            return f"{url if ':' in url else (ROOT / url).resolve().as_uri()}#{branch}"
        given = json.loads(metadata.distribution("ivy-assistant").read_text(_ORIGIN) or "{}")
        if "vcs_info" in given:
            return f"{given['url']}#{given['vcs_info'].get('requested_revision', '')}".rstrip("#")
        if (parts := urlsplit(given["url"])).scheme == "file":
            return url2pathname(parts.path)
    raise UserError(_("Say where the new version is: `ivy upgrade SOURCE`."))


def _checked(source: str) -> str:
    if _GIT_ADDRESS.fullmatch(source):
        return source
    path = os.path.abspath(os.path.expanduser(source))  # noqa: PTH100, PTH111 (these never raise)
    if os.path.isfile(path if path.endswith(".whl") else f"{path}/pyproject.toml"):  # noqa: PTH113
        return path
    text = _("{source} is not a folder with Ivy's source, a wheel or a git address.")
    raise UserError(text.format(source=source))


def _install(
    source: str, folder: Path, libraries: Sequence[str], scratch: Path, env: Mapping[str, str]
) -> None:
    """Install into a new environment that sees `libraries`, to download only what differs."""
    path = Path(source)
    if address := _GIT_ADDRESS.fullmatch(source):
        path, branch = scratch / "source", ["--branch", address[2]] if address[2] else []
        _run(["git", "clone", "--quiet", "--depth=1", *branch, "--", address[1], path])
    has_pip = any(Path(library, "pip").is_dir() for library in libraries)
    _run([sys.executable, "-m", "venv", *["--without-pip"] * has_pip, folder], env)
    [site] = folder.glob("lib/python*/site-packages")
    (site / "installed.pth").write_text("".join(f"{library}\n" for library in libraries))
    pip = [str(folder / "bin" / "python"), "-P", "-m", "pip", "install", "--quiet", "--no-input"]
    pip += ["--disable-pip-version-check", "--no-compile"]
    _run([*pip, "--no-deps", "--ignore-installed", path], env)
    if not (site / "bot" / "backup" / "migrate.py").exists():
        raise UserError(_("{source} is not a version of Ivy that I can run.").format(source=source))
    lock = path / "requirements.lock"
    locked = ["--no-deps", "--require-hashes", "-r", str(lock)]
    _run([*pip, *(locked if lock.exists() else [str(path)])], env)
