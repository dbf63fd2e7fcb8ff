"""Putting a backup's files back. Doing it twice does no harm."""

import os
import shutil
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from config import env_file
from config.backup import archive, contents
from config.backup.archive import HOME, Manifest
from config.home import Home

# They say where this home keeps its data, whichever home the backup came from.
_OF_THIS_HOME = ("IVY_DATABASE_URL", "IVY_REDIS_URL", "IVY_BACKUP_FOLDER")


def unpack(file: Path, wanted: Manifest, present: Manifest, folder: Path) -> None:
    """What differs from the home folder. A file that is the same keeps its time stamps."""
    same = present.home_files.items()
    with zipfile.ZipFile(file) as packed:
        for name, digest in wanted.home_files.items():
            if digest and (name == ".env" or (name, digest) not in same):
                (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                archive.extract(packed, HOME + name, folder / name)


def put_back(home: Home, folder: Path, wanted: Manifest, present: Manifest, file: Path) -> None:
    """Only what `present` has just saved is ever removed."""
    staying = {".env", *wanted.home_files, *wanted.withheld}
    for name in sorted(present.home_files.keys() - staying, reverse=True):
        path = home.path / name
        if name.endswith("/"):
            with suppress(OSError):  # It holds a link or a backup.
                path.rmdir()
        elif path != file:
            path.unlink(missing_ok=True)
    for name in sorted(wanted.home_files.keys() - {".env", *present.withheld}):
        if not contents.belongs(name):
            continue
        path = home.path / name
        if name.endswith("/"):
            _make_folders(home, path)
        elif (folder / name).exists():
            _make_folders(home, path.parent)
            if path.is_symlink():
                path.unlink()
            shutil.move(folder / name, path)
    _put_back_settings(home, env_file.read(Home(folder)))


def missing_secrets(home: Home, withheld: Collection[str]) -> list[str]:
    there = {*env_file.read(home), *os.environ, *_OF_THIS_HOME, "IVY_WEB_TOKEN"}
    return [name for name in withheld if name not in there and not (home.path / name).exists()]


def _make_folders(home: Home, path: Path) -> None:
    """Nothing is written through a link, which may lead anywhere."""
    if path != home.path:
        _make_folders(home, path.parent)
        if path.is_symlink():
            path.unlink()
        path.mkdir(mode=0o700, exist_ok=True)


def _put_back_settings(home: Home, saved: dict[str, str]) -> None:
    present = env_file.read(home)
    names = {**saved, **present}
    staying = (*contents.secret_names(present), *_OF_THIS_HOME)
    differing = (name for name in names if saved.get(name) != present.get(name))
    env_file.update(home, {name: saved.get(name) for name in differing if name not in staying})
