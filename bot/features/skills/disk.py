"""Skills as folders."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bot.features.skills import skill_format
from bot.features.skills.skill_format import Skill
from bot.features.team.sandbox import FileData
from config.errors import UserError
from config.home import Home
from config.i18n import _

Stamp = tuple[tuple[str, int, int], ...]
"""Changes when a folder's content does. It is empty if there is no folder."""

_DEEPEST = 10


def root(home: Home) -> Path:
    return home.path / "skills"


def read(folder: Path, where: str, name: str = "") -> Skill:
    """Read a skill's folder. `where` is what messages call it."""
    files, size = {}, 0
    try:
        for count, (path, status) in enumerate(_entries(str(folder)), 1):
            skill_format.check_size(count, size := size + status.st_size, where)
            if stat.S_ISDIR(status.st_mode) and path.count("/") < _DEEPEST:
                continue
            if not (stat.S_ISREG(status.st_mode) and path.isprintable()):
                text = _("{path} holds a link or an odd file: {file}. Use plain files only.")
                raise UserError(text.format(path=where, file=ascii(path or ".")))
            files[path] = FileData(
                (folder / path).read_bytes(), bool(status.st_mode & stat.S_IXUSR)
            )
    except OSError as error:
        text = _("I cannot read {path}: {cause}.")
        raise UserError(text.format(path=where, cause=error.strerror)) from error
    return skill_format.parse(files, where, name)


def stamp(folder: Path) -> Stamp:
    try:
        entries = islice(_entries(str(folder)), skill_format.MOST_FILES + 1)
        return tuple(
            (path, each.st_size, each.st_ctime_ns) if stat.S_ISREG(each.st_mode) else (path, 0, 0)
            for path, each in entries
        )
    except OSError as error:
        return ((str(error.errno), 0, 0),) if os.path.lexists(folder) else ()


def stamps(home: Home) -> dict[str, Stamp]:
    try:
        with os.scandir(root(home)) as entries:
            found = [
                each for each in entries if each.is_dir() and not skill_format.is_ignored(each.name)
            ]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {each.name: stamp(Path(each.path)) for each in found}


def put(home: Home, name: str, skill: Skill | None) -> None:
    """Replace or remove a folder. The old one is set aside, as it may hold unaccepted edits."""
    target, draft, aside = (root(home) / each for each in (name, ".new", f".replaced/{name}"))
    try:
        root(home).mkdir(mode=0o700, exist_ok=True)
        _delete(draft)
        for path, file in skill.files.items() if skill else ():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(file.content)
            (draft / path).chmod(0o700 if file.executable else 0o600)
        if os.path.lexists(target):
            _delete(aside)
            aside.parent.mkdir(exist_ok=True)
            target.rename(aside)
        if skill:
            draft.rename(target)
    except OSError as error:
        text = _("I cannot write to {path}: {cause}.")
        raise UserError(text.format(path=root(home), cause=error.strerror)) from error


def _entries(folder: str, path: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Yield the folder and all that is in it, without following links."""
    status = os.lstat(f"{folder}/{path}".rstrip("/"))
    yield path, status
    if stat.S_ISDIR(status.st_mode) and path.count("/") < _DEEPEST:
        for name in sorted(os.listdir(f"{folder}/{path}")):  # noqa: PTH208 - runs every second
            if not skill_format.is_ignored(name):
                yield from _entries(folder, f"{path}/{name}".lstrip("/"))


def _delete(path: Path) -> None:
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(path.lstat().st_mode):
            shutil.rmtree(path)
        else:
            path.unlink()
