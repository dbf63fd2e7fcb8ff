"""What root makes in a user's home folder has to be that user's, or their Ivy cannot open it.

Root stays root, since the code and the files that it names may be readable for nobody else. A
second process hands the files over once the first has ended, even if that was killed.
"""

import os
import stat
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_CLOCK_SLACK_SECONDS = 2  # File systems keep coarser time.
_watchers: list["subprocess.Popen[bytes]"] = []


def watch(home: Path) -> None:
    """Start the second process, if root works in a folder that is, or will be, a user's."""
    if os.geteuid() != 0 or not (owner := _owner(home)).st_uid:
        return
    places = (home, home / "data", Path.home() / ".cache" / "ivy")
    folders = {_first_missing(it.resolve()) for it in places if _owner(it).st_uid == owner.st_uid}
    arguments = (owner.st_uid, owner.st_gid, time.time() - _CLOCK_SLACK_SECONDS, *folders)
    command = [sys.executable, "-I", "-S", __file__, *map(str, arguments)]
    _watchers.append(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))


def finish() -> None:
    """Hand over now, and wait until that is done."""
    while _watchers:
        _watchers.pop().communicate()


def hand_over(path: Path, home: Path) -> None:
    """Give a file outside `home` to the user, if root made it and its folder is theirs."""
    if os.geteuid() == 0 and (owner := _owner(home)).st_uid == path.parent.stat().st_uid != 0:
        with suppress(PermissionError):  # Not every file system has owners.
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _owner(path: Path) -> os.stat_result:
    return next(it for it in (path, *path.parents) if os.path.exists(it)).stat()  # noqa: PTH110


def _first_missing(path: Path) -> Path:
    """Return the topmost folder that creating `path` makes, or `path` if it exists."""
    return path if path.parent.exists() else _first_missing(path.parent)


def _hand_over_all(top: str, user: int, group: int, since: float) -> None:
    """Give root's new files to the user. Links are skipped: they may lead to system files."""
    for _path, folders, files, parent in os.fwalk(top):
        for name in (".", *folders, *files):
            with suppress(OSError):
                found = os.stat(name, dir_fd=parent, follow_symlinks=False)
                alone = found.st_nlink == 1 or stat.S_ISDIR(found.st_mode)
                if found.st_uid == 0 and found.st_ctime >= since and alone:
                    os.chown(name, user, group, dir_fd=parent, follow_symlinks=False)


if __name__ == "__main__":
    sys.stdin.read()
    for folder in filter(os.path.isdir, sys.argv[4:]):
        _hand_over_all(folder, int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
