"""Installing a version into an environment of its own. Ivy is never looked up by name."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from bot.system.versions import ROOT
from config.errors import UserError
from config.i18n import _

_GIT_ADDRESS = re.compile(r"(?:git\+)?((?:https|ssh|file)://[^#]+|\w[\w.-]*@[^#]+)(?:#(\w.*))?")
_LAST_LINES = 15
_ORIGIN = "direct_url.json"


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> str:
    """Raises UserError with the end of what the program said."""
    try:
        done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise UserError(f"{command[0]}: {error.strerror}") from error
    if done.returncode:
        raise UserError("\n".join((done.stdout + done.stderr).splitlines()[-_LAST_LINES:]))
    return done.stdout.strip()


def origin() -> str:
    """Where the installed Ivy came from: a clone's upstream, or what pipx or uv was given."""
    with suppress(UserError, metadata.PackageNotFoundError, KeyError):
        if (ROOT / ".git").exists():
            git = ("git", "-C", ROOT)
            remote, _slash, branch = run([*git, "rev-parse", "--abbrev-ref", "@{u}"]).partition("/")
            url = run([*git, "remote", "get-url", remote])
            return f"{url if ':' in url else (ROOT / url).resolve().as_uri()}#{branch}"
        given = json.loads(metadata.distribution("ivy-assistant").read_text(_ORIGIN) or "{}")
        if "vcs_info" in given:
            return f"{given['url']}#{given['vcs_info'].get('requested_revision', '')}".rstrip("#")
        if (parts := urlsplit(given["url"])).scheme == "file":
            return url2pathname(parts.path)
    raise UserError(_("Say where the new version is: `ivy upgrade SOURCE`."))


def checked(source: str) -> str:
    if _GIT_ADDRESS.fullmatch(source):
        return source
    path = os.path.abspath(os.path.expanduser(source))  # noqa: PTH100, PTH111 (these never raise)
    if os.path.isfile(path if path.endswith(".whl") else f"{path}/pyproject.toml"):  # noqa: PTH113
        return path
    text = _("{source} is not a folder with Ivy's source, a wheel or a git address.")
    raise UserError(text.format(source=source))


def install(
    source: str, folder: Path, libraries: Sequence[str], scratch: Path, env: Mapping[str, str]
) -> None:
    """The new environment sees `libraries`, so only packages that differ are downloaded."""
    path = Path(source)
    if address := _GIT_ADDRESS.fullmatch(source):
        path, branch = scratch / "source", ["--branch", address[2]] if address[2] else []
        run(["git", "clone", "--quiet", "--depth=1", *branch, "--", address[1], path])
    has_pip = any(Path(library, "pip").is_dir() for library in libraries)
    run([sys.executable, "-m", "venv", *["--without-pip"] * has_pip, folder], env)
    [site] = folder.glob("lib/python*/site-packages")
    (site / "installed.pth").write_text("".join(f"{library}\n" for library in libraries))
    pip = [str(folder / "bin" / "python"), "-P", "-m", "pip", "install", "--quiet", "--no-input"]
    pip += ["--disable-pip-version-check", "--no-compile"]
    run([*pip, "--no-deps", "--ignore-installed", path], env)
    if not (site / "bot" / "backup" / "migrate.py").exists():
        raise UserError(_("{source} is not a version of Ivy that I can run.").format(source=source))
    lock = path / "requirements.lock"
    locked = ["--no-deps", "--require-hashes", "-r", str(lock)]
    run([*pip, *(locked if lock.exists() else [str(path)])], env)
