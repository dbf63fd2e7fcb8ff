"""Damaged databases that a restore has set aside. No rows can be taken out of these."""

import os
import shutil
from datetime import datetime
from pathlib import Path

from bot.backup import making
from bot.system import ownership
from config import database
from config.home import Home
from config.settings import Settings

_OCCASION = "damaged"
_FROM = "home.txt"


def set_aside(home: Home, settings: Settings, now: datetime) -> None:
    folder = making.new_file(home, settings, _OCCASION, now).with_suffix("")
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / _FROM).write_bytes(bytes(home.path))
    with database.connected(home, settings) as engine:
        files = [f"{engine.url.database}{ending}" for ending in ("", "-wal", "-shm")]
    for path in filter(os.path.exists, files):
        shutil.move(path, folder)
    for made in (folder, *folder.iterdir()):
        ownership.hand_over(made, home.path)


def kept(home: Home, settings: Settings, until: datetime) -> list[Path]:
    """Those set aside by then. Of a folder that instances may share, only this home's."""
    latest = making.new_file(home, settings, _OCCASION, until)
    found = sorted(latest.parent.glob(f"{_OCCASION}-[0-9]*/"))
    return [it for it in found if it.is_dir() and it.name <= latest.stem and _is_of(home, it)]


def _is_of(home: Home, folder: Path) -> bool:
    origin = folder / _FROM
    return folder.is_relative_to(home.path) or (
        origin.is_file() and origin.read_bytes() == bytes(home.path)
    )
