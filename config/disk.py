"""Room on the disk, and writing a file so that a crash leaves the old content or the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PRIVATE = 0o600
LITTLE_MB = 500
"""With less free space, the owner is warned."""


def free_mb(path: Path) -> int:
    return shutil.disk_usage(path).free // 10**6


@contextmanager
def drafted(draft: Path, content: bytes, mode: int = PRIVATE) -> Iterator[Path]:
    """Write `content` to `draft` for the caller to rename. If it is not renamed, it is removed."""
    draft.unlink(missing_ok=True)
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE), "wb") as file:
            if mode != PRIVATE:
                draft.chmod(mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
