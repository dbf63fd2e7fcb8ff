"""Private folders for work in progress. Each is locked while in use, so that leftovers show."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

PREFIX = ".ivy-unfinished-"
_LOCK = ".lock"
_ELSEWHERE = ".elsewhere"


@contextmanager
def folder(parent: Path) -> Iterator[Path]:
    sweep(parent)
    while True:
        path = Path(mkdtemp(prefix=PREFIX, dir=parent))
        try:
            lock = (path / _LOCK).open("a")
        except FileNotFoundError:  # Another process has swept it away before it was locked.
            continue
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (path / _LOCK).exists():
                try:
                    yield path
                finally:
                    shutil.rmtree(path, ignore_errors=True)
                return


def tie(near: Path, elsewhere: Path) -> None:
    """Link `near` to `elsewhere`, so that sweeping the one also sweeps beside the other."""
    with suppress(OSError):  # Not every file system has links.
        (near / _ELSEWHERE).symlink_to(elsewhere.parent)


def sweep(parent: Path) -> bool:
    """Remove what killed processes left, with its copies of all data. False if one is in use."""
    return all([_remove(path) for path in parent.glob(f"{PREFIX}*") if not path.is_symlink()])  # noqa: C419


def _remove(path: Path) -> bool:
    with suppress(OSError), (path / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        if (path / _ELSEWHERE).is_symlink():
            sweep((path / _ELSEWHERE).readlink())
        shutil.rmtree(path)
    return True
