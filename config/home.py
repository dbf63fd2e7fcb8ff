"""The home folder: what the owner edits, and where Ivy keeps its data."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from config import disk
from config.errors import UserError
from config.i18n import _
from config.text import decoded, is_binary

IDENTITY_FILES = ("SOUL.md", "IDENTITY.md", "USER.md")
BASE_AGENTS = ("operations", "security", "staffing", "supervisor")
FIRST_AGENTS = ("ada", "cody", "pix", "scout")
STANCES = {"candid": "SOUL.md", "gentle": "stances/gentle.md", "blunt": "stances/blunt.md"}


@dataclass(frozen=True)
class Origin:
    """One version of a template."""

    template: str
    text: str

    @classmethod
    def of(cls, name: str) -> Self:
        return cls(name, template(name).rstrip() + "\n")

    @property
    def version(self) -> str:
        """Made from the text, so that no change can go without a new one."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls) -> Self:
        return cls(Path(os.environ.get("IVY_HOME") or "~/.ivy").expanduser().resolve())

    @property
    def env_file(self) -> Path:
        return self.path / ".env"

    @property
    def data(self) -> Path:
        return self.path / "data"

    @property
    def workspace(self) -> Path:
        """The only folder that tools may read and write."""
        return self.path / "workspace"

    @property
    def agents(self) -> Path:
        return self.path / "agents"

    @property
    def run(self) -> Path:
        """What only matters while Ivy runs: its lock, its address, its children."""
        return self.path / "run"

    def prepare(self) -> None:
        """Create what is missing; never touch what the owner has edited."""
        try:
            for folder in (self.path, self.data, self.run, self.workspace, self.path / "context"):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            for name in IDENTITY_FILES:
                if not (self.path / name).exists():
                    self.install(name)
            if not self.agents.exists():  # An agent that the owner has deleted stays away.
                for name in (*FIRST_AGENTS, *(f"base/{name}" for name in BASE_AGENTS)):
                    self.install(f"agents/{name}.md")
        except OSError as error:
            raise UserError(
                _(
                    "I cannot use {path} as my home folder ({cause}). "
                    "Point IVY_HOME at a folder you can write to."
                ).format(path=self.path, cause=error.strerror)
            ) from error

    def install(self, name: str) -> None:
        """Copy a template to the path of the same name."""
        (self.path / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.write(name, (origin := Origin.of(name)).text)
        self.note_origin(name, origin)

    def record(self, copy: str, ending: str) -> str:
        """Return the name of a file that is kept about a template's copy."""
        return f"data/templates/{Path(copy).stem.lower()}.{ending}"

    def origin(self, copy: str, when: str = "origin") -> Origin | None:
        try:
            return Origin(**json.loads(self.read(self.record(copy, f"{when}.json"))))
        except (ValueError, TypeError, UserError):
            return None

    def note_origin(self, copy: str, origin: Origin, when: str = "origin") -> None:
        name = self.record(copy, f"{when}.json")
        (self.path / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.write(name, json.dumps(asdict(origin)))

    def read(self, name: str) -> str:
        """Return a text file of the owner's, or "" if they deleted it."""
        try:
            content = (self.path / name).read_bytes()
        except FileNotFoundError:
            return ""
        except OSError as error:
            text = _("I cannot read {path} ({cause}). Make it a file that I may read.")
            raise UserError(text.format(path=self.path / name, cause=error.strerror)) from error
        if is_binary(content):
            raise UserError(
                _("{path} is not text. Save it as UTF-8.").format(path=self.path / name)
            )
        return decoded(content).replace("\r\n", "\n").replace("\r", "\n")

    def write(self, name: str, text: str) -> None:
        """Replace a file in one step, so that a crash leaves the old text or the new."""
        target = (self.path / name).resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        with disk.drafted(draft, text.encode()):
            draft.replace(target)

    def context_files(self) -> list[str]:
        found = (self.path / "context").glob("[!.]*.[mM][dD]")
        return sorted(f"context/{path.name}" for path in found if path.is_file())

    def knows_owner(self) -> bool:
        blank = self.origin("USER.md") or Origin.of("USER.md")
        return self.read("USER.md").strip() not in ("", blank.text.strip())


def template(name: str) -> str:
    return files("config").joinpath("templates", name).read_text(encoding="utf-8")


def agent_templates() -> list[str]:
    folder = files("config").joinpath("templates", "agents")
    return sorted(each.name.removesuffix(".md") for each in folder.iterdir() if each.is_file())
