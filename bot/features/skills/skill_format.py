"""A skill as a value: its files, and what its SKILL.md says."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from bot.features.team.sandbox import FileData
from bot.readers import front_matter
from config.errors import UserError
from config.i18n import _, number
from config.text import decoded, is_binary
from guard.payloads import fingerprint

MANIFEST = "SKILL.md"
MOST_FILES = 500
MOST_MB = 8
LONGEST_MANIFEST = 100_000
NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")

_LONGEST_DESCRIPTION = 1024
_INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}
_RUN_BY_UV = re.compile(rb"#!.{0,40}\buv run")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    files: Mapping[str, FileData]
    fields: Mapping[str, Any]
    """Its front matter."""

    @cached_property
    def hash(self) -> str:
        return fingerprint(
            {
                path: [hashlib.sha256(file.content).hexdigest(), file.executable]
                for path, file in self.files.items()
            }
        )

    @cached_property
    def scripts(self) -> dict[str, list[str]]:
        """Return the command for each script."""
        commands = {}
        for path, file in self.files.items():
            if interpreter := _INTERPRETERS.get(PurePosixPath(path).suffix):
                commands[path] = [interpreter, f"./{path}"]
            elif _RUN_BY_UV.match(file.content):  # Here its packages come with the sandbox.
                commands[path] = ["python3", f"./{path}"]
            elif file.content.startswith(b"#!"):
                commands[path] = [f"./{path}"]
        return {path: each for path, each in commands.items() if not path.startswith("tests/")}


def is_ignored(path: str) -> bool:
    """True for what editors, git and Python leave in a folder."""
    names = path.split("/")
    return any(it.startswith(".") or it.endswith("~") or it == "__pycache__" for it in names)


def is_manifest(path: str) -> bool:
    return path.lower() == MANIFEST.lower()


def text_of(content: bytes) -> str | None:
    """Return a file's text, or None if it is binary."""
    return None if is_binary(content) else decoded(content)


def check_size(count: int, size: int, where: str) -> None:
    if count > MOST_FILES or size > MOST_MB * 10**6:
        text = _("{path} is too large. A skill holds at most {count} files and {size} MB.")
        raise UserError(text.format(path=where, count=MOST_FILES, size=MOST_MB))


def parse(files: Mapping[str, FileData], where: str, name: str = "") -> Skill:
    """Parse a skill. Without `name` it has the one in its SKILL.md, or else its folder's."""
    check_size(len(files), sum(len(file.content) for file in files.values()), where)
    if not (manifest := next(filter(is_manifest, sorted(files)), None)):
        raise UserError(_("{path} has no SKILL.md, so it is no skill.").format(path=where))
    path = str(PurePosixPath(where, manifest))
    if len(content := files[manifest].content) > LONGEST_MANIFEST:
        text = _("{path} holds more than {limit} bytes. Move details into other files.")
        raise UserError(text.format(path=path, limit=number(LONGEST_MANIFEST)))
    fields, instructions = front_matter.split_leniently(decoded(content), path)
    name = name or _slug(_words(fields.get("name"))) or _slug(PurePosixPath(where).name)
    if not NAME.fullmatch(name):
        text = _("Give {path} a name of at most 64 lower-case letters, digits and hyphens.")
        raise UserError(text.format(path=where))
    if not (description := _words(fields.get("description"))):
        text = _("{path} needs a `description:` that says what the skill does and when to use it.")
        raise UserError(text.format(path=path))
    line = "".join(filter(str.isprintable, description))[:_LONGEST_DESCRIPTION]
    return Skill(name, line, instructions, dict(sorted(files.items())), fields)


def _words(value: object) -> str:
    """Return one line. YAML takes `[a draft]` for a list, and `Use when: …` for a mapping."""
    if isinstance(value, dict):
        value = [f"{key}: {each}" for key, each in [*value.items()][:20] if isinstance(each, str)]
    parts = value[:20] if isinstance(value, list) else [value]
    return " ".join(word for each in parts if isinstance(each, str) for word in each.split())


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9_.-]+", "-", plain).strip("-")
