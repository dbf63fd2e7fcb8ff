"""What of the home folder belongs in a backup, and what of that is secret."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import get_args

from pydantic import SecretStr

from config import env_file, i18n, mcp_file
from config.backup import archive
from config.errors import Problem
from config.home import Home
from config.settings import Settings

_NEVER = ("run", "versions", "backups", "logs", "cache", ".cache", "lost+found")
_CACHES = ("XDG_CACHE_HOME", "HF_HOME")
_ESSENTIAL = ("IVY_DATABASE_URL", "IVY_BACKUP_FOLDER", "IVY_LANGUAGE", "IVY_TIMEZONE")


def settings_of(home: Home) -> Settings:
    """A mistake in some other setting must not block the way back."""
    values = env_file.read(home)
    try:
        settings = Settings.of(values)
    except Problem:
        settings = Settings.of({name: values.get(name, "") for name in _ESSENTIAL})
    i18n.use(settings.language)
    return settings


def folder(home: Home, settings: Settings) -> Path:
    return (home.path / Path(settings.backup_folder).expanduser()).resolve()


def belongs(name: str) -> bool:
    """Of `data/` only the templates' records do. The database is saved in its own way."""
    top, _slash, rest = name.partition("/")
    return top not in _NEVER and (top != "data" or rest.partition("/")[0] in ("", "templates"))


def walk(home: Home, settings: Settings) -> Iterator[Path]:
    """Each folder comes before what is in it. Links are not followed."""
    apart = {Path(os.environ[name]).resolve() for name in _CACHES if os.environ.get(name)}
    apart.add(folder(home, settings))

    def below(parent: Path) -> Iterator[Path]:
        try:
            paths = sorted(parent.iterdir())
        except FileNotFoundError:
            return
        for path in paths:
            if path in apart or not belongs(str(path.relative_to(home.path))):
                continue
            if path.name.startswith(archive.UNFINISHED) or _is_backup(path):
                continue
            yield path
            if path.is_dir() and not is_link(home, path):
                yield from below(path)

    return below(home.path)


def is_link(home: Home, path: Path) -> bool:
    """`data/` counts as a folder wherever it leads, since the database is in it."""
    return path != home.data and path.is_symlink()


def _is_backup(path: Path) -> bool:
    return path.suffix == ".zip" and path.is_file() and archive.peek(path) is not None


def secret_names(values: Mapping[str, str]) -> list[str]:
    """A variable that Ivy does not know may well be a key, so it counts as one."""
    return [name for name, value in values.items() if value and not _is_plain(name, value)]


def _is_plain(name: str, value: str) -> bool:
    if "://" in value and ("@" in value or "?" in value or name == "IVY_ICS_URLS"):
        return False
    field = name.startswith("IVY_") and Settings.model_fields.get(name[4:].lower())
    if not field:
        return name.endswith("_API_BASE")
    kinds = get_args(field.annotation)
    return SecretStr not in (*kinds, *(inner for kind in kinds for inner in get_args(kind)))


def holds_secrets(home: Home, name: str) -> bool:
    """True also for an editor's copy of `.env` or `mcp.json`, and wherever there is no telling."""
    if name != mcp_file.NAME:
        return "/" not in name and (".env" in name or mcp_file.NAME in name)
    found = mcp_file.read(home, env_file.read(home), mcp_file.McpFile())
    if found.mistake or found.disabled:
        return True
    written = json.dumps(json.loads(home.read(name).strip() or "{}"))
    return any(json.dumps(secret)[1:-1] in written for secret in found.secrets if secret)
