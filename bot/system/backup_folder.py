"""The folder of backups: its files' names, and the damaged databases that restores put there."""

import os
import shutil
from datetime import datetime
from itertools import count
from pathlib import Path

from bot.system import ownership
from config import database
from config.home import Home
from config.settings import Settings

_DAMAGED = "damaged"
_FROM = "home.txt"


def path(home: Home, settings: Settings) -> Path:
    return (home.path / Path(settings.backup_folder).expanduser()).resolve()


def new_file(home: Home, settings: Settings, occasion: str, now: datetime) -> Path:
    stem = f"{occasion}-{now.astimezone(settings.timezone):%Y-%m-%d-%H%M%S}"
    names = (f"{stem}_{number}.zip" if number > 1 else f"{stem}.zip" for number in count(1))
    files = (path(home, settings) / name for name in names)
    return next(file for file in files if not os.path.lexists(file))


def set_aside_damaged(home: Home, settings: Settings, now: datetime) -> None:
    """Move the database there whole, since no rows can be taken out of it."""
    folder = new_file(home, settings, _DAMAGED, now).with_suffix("")
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / _FROM).write_bytes(bytes(home.path))
    with database.connected(home, settings) as engine:
        files = [f"{engine.url.database}{ending}" for ending in ("", "-wal", "-shm")]
    for file in filter(os.path.exists, files):
        shutil.move(file, folder)
    for made in (folder, *folder.iterdir()):
        ownership.hand_over(made, home.path)


def damaged(home: Home, settings: Settings, until: datetime) -> list[Path]:
    """Return this home's databases that were set aside by then. Instances may share the folder."""
    latest = new_file(home, settings, _DAMAGED, until)
    found = sorted(latest.parent.glob(f"{_DAMAGED}-[0-9]*/"))
    return [it for it in found if it.is_dir() and it.name <= latest.stem and _is_of(home, it)]


def _is_of(home: Home, folder: Path) -> bool:
    origin = folder / _FROM
    return folder.is_relative_to(home.path) or (
        origin.is_file() and origin.read_bytes() == bytes(home.path)
    )
