"""The versions that `ivy upgrade` has put on top of the installed Ivy, and running the newest.

Every version reads this record, older ones too, so it may only ever gain optional fields.
"""

import hashlib
import json
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from config.errors import UserError
from config.home import Home
from config.i18n import _

ROOT = Path(__file__).resolve().parents[2]
FOLDER = "versions"
_RECORD = f"{FOLDER}/current.json"
_PACKAGES = ("bot", "config", "guard", "workers")


@dataclass(frozen=True)
class Step:
    name: str
    """Of its environment's folder."""
    source: str
    backup: str
    """The data as the version before left it."""


@dataclass(frozen=True)
class Versions:
    installed: str
    """A hash of the code that the owner installed."""
    libraries: list[str]
    """Where its packages are. Later versions add only those that differ."""
    steps: list[Step]

    def save(self, home: Home) -> None:
        home.write(_RECORD, json.dumps(asdict(self), indent=2))


def number() -> str:
    """Return the version of this code, which in a clone is not installed."""
    import tomllib  # Every `ivy` command loads this module, and few need these two.
    from importlib import metadata

    if (project := ROOT / "pyproject.toml").exists():
        return str(tomllib.loads(project.read_text())["project"]["version"])
    return metadata.version("ivy-assistant")


def read(home: Home) -> Versions:
    """Return the record, or a fresh one if other code was installed by `git pull` or pipx."""
    if text := home.read(_RECORD):
        try:
            record = json.loads(text)
            steps = [Step(step["name"], step["source"], step["backup"]) for step in record["steps"]]
            found = Versions(record["installed"], record["libraries"], steps)
        except (ValueError, KeyError, TypeError) as error:
            text = _("{path} is damaged. Delete it, then run `ivy upgrade` again.")
            raise UserError(text.format(path=home.path / _RECORD)) from error
        if _is_a_step(home) or found.installed == _hash_of_code():
            return found
    libraries = [path for path in sys.path if path.endswith("-packages")]
    return Versions(_hash_of_code(), libraries, [])


def command(home: Home, step: Step, module: str) -> list[str]:
    return [str(home.path / FOLDER / step.name / "bin" / "python"), "-P", "-m", module]


def environment(home: Home) -> dict[str, str]:
    """Return the environment without PYTHONPATH, which may lead to the installed code."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return {**inherited, "IVY_HOME": str(home.path)}


def switch(home: Home, arguments: list[str]) -> None:
    """Become the current version, unless this is it. The process stays, as services need."""
    if not os.path.exists(home.path / _RECORD) or _is_a_step(home):  # noqa: PTH110 (never raises)
        return
    if steps := read(home).steps:
        program = command(home, steps[-1], "bot.cli")
        try:
            os.execve(program[0], [*program, *arguments], environment(home))
        except OSError as error:
            text = _("I cannot start {path} ({cause}). Go back with `ivy rollback`.")
            raise UserError(text.format(path=program[0], cause=error.strerror)) from error


def _is_a_step(home: Home) -> bool:
    return ROOT.is_relative_to(home.path / FOLDER)


def _hash_of_code() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for name in _PACKAGES for path in (ROOT / name).rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
