"""Putting a backup's files back. Doing it twice does no harm."""

import os
import shutil
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from config import env_file
from config.backup import archive, contents
from config.backup.archive import HOME, Manifest
from config.home import Home

# They say where this home keeps its data, whichever home the backup came from.
_OF_THIS_HOME = ("IVY_DATABASE_URL", "IVY_REDIS_URL", "IVY_BACKUP_FOLDER")
# A secret, and the settings that say to which server it goes and whose account it opens.
_CONNECTIONS = {
    "model_api_key": "model model_fast model_deep model_fallback model_api_base",
    "embedding_api_key": "embedding_model embedding_api_base",
    "telegram_token": "telegram_owner telegram_api_url",
    "twilio_auth_token": (
        "twilio_account_sid twilio_api_url whatsapp_from whatsapp_owner whatsapp_template "
        "public_url"
    ),
    "mail_password": "mail_address mail_user mail_imap_url mail_smtp_url",
    "caldav_password": "caldav_url caldav_user",
    "google_refresh_token": "google_client_id google_calendar google_api_url",
    "search_key": "search_provider search_url",
}


def unpack(file: Path, wanted: Manifest, present: Manifest, folder: Path) -> None:
    """What differs from the home folder. A file that is the same keeps its time stamps."""
    same = present.home_files.items()
    with zipfile.ZipFile(file) as packed:
        for name, digest in wanted.home_files.items():
            if digest and (name == ".env" or (name, digest) not in same):
                (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                archive.extract(packed, HOME + name, folder / name)


def put_back(
    home: Home, folder: Path, wanted: Manifest, present: Manifest, file: Path
) -> list[str]:
    """Only what `present` has just saved is ever removed. Returns what was in the way and stays."""
    staying = {".env", *wanted.home_files, *wanted.withheld}
    left_out, in_the_way = set(wanted.skipped), set()
    unsaved = {name for name in present.skipped if not os.path.islink(home.path / name)}  # noqa: PTH114 (never raises)
    for name in sorted(present.home_files.keys() - staying, reverse=True):
        if left_out & _with_folders(name):  # The backup does not know whether it was there.
            continue
        path = home.path / name
        if name.endswith("/"):
            with suppress(OSError):  # It holds a link or a backup.
                path.rmdir()
        elif path != file:
            path.unlink(missing_ok=True)
    for name in sorted(wanted.home_files.keys() - {".env", *present.withheld}):
        in_the_way |= (blocking := unsaved & _with_folders(name))
        if blocking or not contents.belongs(name):
            continue
        path = home.path / name
        if name.endswith("/"):
            _make_folders(home, path)
        elif (folder / name).exists():
            _make_folders(home, path.parent)
            if path.is_symlink():
                path.unlink()
            shutil.move(folder / name, path)
    _put_back_settings(home, contents.variables(Home(folder)))
    return sorted(in_the_way)


def missing_secrets(home: Home, withheld: Collection[str]) -> list[str]:
    there = {*contents.variables(home), *os.environ, *_OF_THIS_HOME, "IVY_WEB_TOKEN"}
    return [name for name in withheld if name not in there and not (home.path / name).exists()]


def _with_folders(name: str) -> set[str]:
    return {str(path) for path in (Path(name), *Path(name).parents)}


def _make_folders(home: Home, path: Path) -> None:
    """Nothing is written through a link, which may lead anywhere."""
    if path != home.path:
        _make_folders(home, path.parent)
        if contents.is_link(home, path):
            path.unlink()
        path.mkdir(mode=0o700, exist_ok=True)


def _put_back_settings(home: Home, saved: dict[str, str]) -> None:
    present = contents.variables(home)
    # A bad line stays for the owner to mend, and may then turn out to hold a secret.
    bad = {line.name: "?" for line in env_file.lines(home) if line.value is None}
    names = {**saved, **present}
    staying = (*contents.secret_names(present), *_connected(present | bad), *_OF_THIS_HOME)
    differing = (name for name in names if saved.get(name) != present.get(name))
    env_file.update(home, {name: saved.get(name) for name in differing if name not in staying})


def _connected(present: dict[str, str]) -> Iterator[str]:
    """A secret that stays keeps its server. The backup's server must not be sent a newer key."""
    given = {name for name, value in {**present, **os.environ}.items() if value}
    for secret, fields in _CONNECTIONS.items():
        names = [f"IVY_{field.upper()}" for field in fields.split()]
        if f"IVY_{secret.upper()}" in given and given.intersection(names):
            yield from names
    keys = (name for name in given if name.endswith("_API_KEY") and not name.startswith("IVY_"))
    yield from given.intersection(f"{key.removesuffix('KEY')}BASE" for key in keys)
